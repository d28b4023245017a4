"""`sbic topics`."""

from sbic.cli.options import ClusterOptions, Partitions, Replicas


def topics(
    cluster: ClusterOptions, partitions: Partitions = None, replicas: Replicas = None
) -> None:
    """Create the topics that are missing, and check those that are not."""
    from sbic.service.kafka.topics import ensure_topics

    found = ensure_topics(cluster, partitions, replicas).values()
    width = max(len(topic.name) for topic in found)
    print(f"{'topic':{width}}  partitions  replicas  status")
    for topic in found:
        status = "created" if topic.created else "ok"
        print(f"{topic.name:{width}}  {topic.partitions:10}  {topic.replicas:8}  {status}")
