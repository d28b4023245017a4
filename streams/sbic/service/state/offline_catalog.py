"""The catalog of an offline reader, which takes its options from the metadata log."""

from sbic.engine.classes import Classes
from sbic.engine.options import Method, Policy
from sbic.engine.question import Question
from sbic.errors import BadInput
from sbic.service.state.catalog import Catalog
from sbic.service.state.metadata import Declaration, QuestionDefinition


class OfflineCatalog(Catalog):
    """Follows the options that the log records, so that it scores as the service last did."""

    def __init__(self) -> None:
        # The first declaration replaces these values.
        super().__init__(Classes(["no", "yes"]), Method(), Policy())
        self.activate()

    def apply(self, declaration: Declaration) -> None:
        super().apply(declaration)
        if declaration.model != self.log.model:
            return
        self.classes = self.log.definitions[""].classes
        method, policy = Method(declaration.model, declaration.prior), Policy()
        if options := self.log.options:
            method = Method(declaration.model, options.prior, options.class_prior)
            limits = options.min_votes, options.max_votes
            policy = Policy(options.target, *limits, options.class_targets)
        if (method, policy) != (self.method, self._policy):
            self.method, self._policy = method, policy
            self._unconfigured.update(dict.fromkeys(self.log.definitions))

    def _select_options(self, name: str, definition: QuestionDefinition) -> tuple[Method, Policy]:
        """Options that do not suit a question must not keep its votes from being exported."""
        method, policy = super()._select_options(name, definition)
        try:
            Question(definition.classes, method, policy)
        except BadInput:
            return Method(method.model), Policy().changed(**definition.get_policy_values())
        return method, policy
