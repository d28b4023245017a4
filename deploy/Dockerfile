# From the repository's root: docker build -f deploy/Dockerfile -t sbic:0.1.0 .
FROM python:3.11-slim AS base
# numba files a kernel under its CPU's model. One compiled for "generic" loads on any node.
ENV PATH=/opt/sbic/bin:$PATH \
    NUMBA_CPU_NAME=generic

FROM base AS build
# For the connector. `--build-arg EXTRAS=` leaves Label Studio's SDK out.
ARG EXTRAS=label-studio
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY streams streams
COPY deploy/image image
# Faust has no wheel for ARM. There this builds one, in pure Python since the image has no compiler.
RUN /usr/local/bin/python -m pip wheel --no-cache-dir --no-deps -c constraints.txt -w wheels \
        faust-streaming
RUN python -m venv --without-pip /opt/sbic \
    && /usr/local/bin/python -m pip --python /opt/sbic/bin/python install \
        --no-cache-dir --no-compile --only-binary :all: --find-links wheels \
        -c constraints.txt ".${EXTRAS:+[$EXTRAS]}" \
    && find /opt/sbic/lib -type d -name tests -prune -exec rm -r {} + \
    && python -m compileall -q -j 0 /opt/sbic/lib \
    && install -m 755 image/entrypoint.sh /opt/sbic/bin/entrypoint
# numba's files are private to their writer until the chmod.
RUN NUMBA_CACHE_DIR=/opt/sbic/kernels python image/compile_kernels.py \
    && chmod -R a+rX /opt/sbic

FROM base
COPY --from=build /opt/sbic /opt/sbic
RUN install -d -m 1777 /data
ENV NUMBA_CACHE_DIR=/tmp/kernels \
    SBIC_DATA=/data \
    SBIC_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["/opt/sbic/bin/entrypoint"]
CMD ["serve"]
