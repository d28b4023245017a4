"""The questions of a deployment: the metadata log's definitions, with this instance's options."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sbic.engine.arrays import Records
from sbic.engine.classes import Classes, fold
from sbic.engine.options import Method, Policy
from sbic.engine.question import Question
from sbic.engine.rows import FORMAT
from sbic.engine.sample import joined
from sbic.errors import BadInput
from sbic.service.state.facts import Erasure, Fact, Facts
from sbic.service.state.metadata import Declaration, MetadataLog, QuestionDefinition
from sbic.service.state.shares import Shares
from sbic.service.views import ServiceOptions

LogRecord = Declaration | Fact | Erasure


@dataclass
class Declared:
    """A question that has been declared: its engine and its shares."""

    name: str
    number: int
    engine: Question
    shares: Shares
    # Each partition's part of the sample in which workers who err together are sought.
    samples: dict[int, Records] = field(default_factory=dict)


class Catalog:
    """The declared questions. `revision` rises whenever stored tasks may need scoring again.

    No engine is built before `activate`, because options need only suit the whole log, and not
    each earlier state of it.
    """

    def __init__(self, classes: Classes, method: Method, policy: Policy) -> None:
        Question(classes, method, policy)  # Refuses a prior that does not suit the classes.
        self.classes, self.method, self._policy = classes, method, policy
        self.questions: dict[str, Declared] = {}
        self.log = MetadataLog()
        self.revision, self._is_active = 0, False
        self.facts, self._skips, self._skips_unknown = Facts(), set[str](), False
        # The questions whose definition, roster or sample has changed since the engine took it.
        self._unconfigured: dict[str, None] = {}
        self._unenrolled: set[str] = set()
        self.unreviewed: set[str] = set()

    def abstain(self, labels: tuple[str, ...], unknown: bool) -> None:
        """Take these labels as skips where they are no class, and with `unknown` all others too."""
        self._skips, self._skips_unknown = set(map(fold, labels)), unknown

    def is_skip(self, label: str, may_yet_be_declared: bool) -> bool:
        return fold(label) in self._skips or (self._skips_unknown and not may_yet_be_declared)

    def declaration(self, question: str, **fields: Any) -> Declaration:
        return Declaration(question, self.method.model, FORMAT, prior=self.method.prior, **fields)

    def inheritance(self, question: str) -> Declaration | None:
        """Return the declaration that gives `question` a slot and the service's classes.

        The result is None if it needs neither.
        """
        if self.log.is_active(question):
            known = self.log.definitions[question]
            if not known.inherited or None not in map(known.classes.find, self.classes.names):
                return None
        return self.declaration(question, classes=self.classes.names, inherited=True)

    def build_start_records(self, now: int) -> list[LogRecord]:
        """Return what a starting instance must log, or raise `BadInput` if its options do not fit.

        `now` is its clock, in microseconds.
        """
        options = ServiceOptions(self.method.beta, self.method.class_prior, **asdict(self._policy))
        record = self.declaration(
            "", classes=self.classes.names, inherited=True, options=options, started_at=now
        )
        self._check_stored_model_and_classes()
        definitions = self.log.definitions | {"": self.log.resolve_declaration(record)}
        for name, definition in definitions.items():
            self.check_options(name, definition)
        has_future_stamps = self.log.has_future_stamps(now) or self.facts.has_future_stamps(now)
        is_news = self.inheritance("") or options != self.log.options or has_future_stamps
        return [record] if is_news else []

    def activate(self) -> None:
        """Build the engines, once the log has been read to its end."""
        self._check_stored_model_and_classes()
        self._is_active = True
        self.enrol()

    def check_options(self, name: str, definition: QuestionDefinition) -> None:
        """Raise `BadInput` unless this instance's options suit the question's `definition`."""
        try:
            Question(definition.classes, *self._select_options(name, definition))
        except BadInput as error:
            if not name:
                raise
            raise BadInput(f"for the question {name!r}, {error}") from error

    def apply(self, declaration: Declaration) -> None:
        """Fold in the log's next record."""
        if not self.log.apply_declaration(declaration):
            return
        self._unconfigured[declaration.question] = None
        if (now := declaration.started_at) is None:
            return
        if self.log.has_future_stamps(now) or self.facts.has_future_stamps(now):
            self.log.correct_future_stamps(now)
            self.facts.correct_future_stamps(now)
            self._unconfigured.update(dict.fromkeys(self.log.definitions))

    def erase(self, key: bytes) -> None:
        """Fold in the deletion of a record."""
        if key in self.facts.logged:  # A heartbeat deletes nothing, and must not start a sweep.
            self.facts.erase(key)
            self._unenrolled.update(self.questions)

    def learn(self, key: bytes, fact: Fact) -> None:
        """Fold in a record of the log that is about workers."""
        self.facts.add(key, fact)
        general = not fact.question and fact.kind != "history"
        self._unenrolled.update(
            self.questions if general else self.questions.keys() & {fact.question}
        )

    def enrol(self) -> None:
        """Give the engines their definitions and rosters, after a run of `apply` and `learn`."""
        if not self._is_active:
            return
        for name in self._unconfigured:
            self._configure_engine(name, self.log.definitions[name])
        self._unenrolled.update(self._unconfigured)
        self._unconfigured.clear()
        while self._unenrolled:
            question = self.questions[self._unenrolled.pop()]
            roster, names = self.facts.roster(question.name)
            question.shares.learn(names)
            question.engine.enrol(roster)
            question.shares.forget(question.engine.forgotten)
            self._announce(question)

    def take_sample(self, question: str, partition: int, sample: Records) -> None:
        samples = self.questions[question].samples
        if partition not in samples or samples[partition].tobytes() != sample.tobytes():
            samples[partition] = sample
            self.unreviewed.add(question)

    def review(self) -> None:
        """Look for workers who err together in one of the samples that changed."""
        question = self.questions[self.unreviewed.pop()]
        if question.engine.panel.review(joined(list(question.samples.values()))):
            self._announce(question)

    def _announce(self, question: Declared) -> None:
        question.shares.publish_all()
        self.revision += 1

    def _configure_engine(self, name: str, definition: QuestionDefinition) -> None:
        method, policy = self._select_options(name, definition)
        if name in self.questions:
            self.questions[name].engine.method = method
            self.questions[name].engine.configure(definition.classes, policy)
        else:
            engine = Question(definition.classes, method, policy)
            self.questions[name] = Declared(name, len(self.questions), engine, Shares(engine.sums))

    def _select_options(self, name: str, definition: QuestionDefinition) -> tuple[Method, Policy]:
        """Return the service's model and policy, with the question's own settings applied."""
        given = definition.get_policy_values()
        if not name:
            return self.method, self._policy.changed(**given)
        # The service's targets per class hold where the class exists.
        targets = {
            label: target
            for label, target in self._policy.class_targets
            if definition.classes.find(label) is not None
        }
        given.setdefault("class_targets", targets)
        return replace(self.method, class_prior=()), self._policy.changed(**given)

    def _check_stored_model_and_classes(self) -> None:
        """Refuse to run with another model, or without a class for which votes may be stored."""
        if (model := self.log.model) not in (None, self.method.model):
            raise BadInput(
                f"the stored votes were scored by the model {model}, and this instance has"
                f" {self.method.model}. Give --model {model}, or start afresh under another --name."
            )
        stored = self.log.definitions[""].classes if self.log.is_active("") else self.classes
        if missing := [name for name in stored.names if self.classes.find(name) is None]:
            raise BadInput(
                f"the stored votes have the classes {stored}, and --classes lacks"
                f" {', '.join(missing)}. Classes can be added but not removed: list them all, or"
                " start afresh under another --name."
            )
