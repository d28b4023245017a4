"""The classes and policy settings of each question, as the metadata log alone defines them.

Stored votes hold class indexes, so nothing here may depend on an instance's options or clock:
every instance and offline reader must accept and skip the same records. Classes are only added.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import msgspec

from sbic.engine.classes import Classes
from sbic.engine.options import ModelName, Policy
from sbic.engine.policy import class_targets
from sbic.errors import BadInput
from sbic.service.state.order import Stamp, correct_future_stamps
from sbic.service.views import ServiceOptions

# A retired question keeps its classes and its engine, so those have a limit too.
MAX_QUESTIONS, MAX_DEFINED_QUESTIONS = 1_000, 16_000
QUESTION_LIMIT_RULE = (
    f"a deployment takes {MAX_QUESTIONS:,} questions, or {MAX_DEFINED_QUESTIONS:,} with the"
    " deleted ones. Free a slot with `sbic delete --question NAME`, or use another --name."
)


class Declaration(msgspec.Struct, omit_defaults=True):
    """A record of the log. With `inherited`, its classes are the service's, not a user's own.

    With `retired` it frees the question's slot, which any later declaration takes again. An
    instance that starts records its `options`, and its clock as `started_at`, in microseconds.
    """

    question: str
    model: ModelName
    format: int
    classes: tuple[str, ...] = ()
    inherited: bool = False
    policy: dict[str, Any] = {}
    stamp: Stamp = (0, 0, 0)
    prior: tuple[float, float] | None = None
    retired: bool = False
    options: ServiceOptions | None = None
    started_at: int | None = None


class Setting(NamedTuple):
    """A policy setting that a user gave, with the stamp of the event that gave it."""

    stamp: Stamp
    value: Any


class QuestionDefinition(NamedTuple):
    """The result of one question's declarations."""

    classes: Classes
    inherited: bool
    settings: dict[str, Setting]
    retired: bool = False

    def get_policy_values(self) -> dict[str, Any]:
        return {name: setting.value for name, setting in self.settings.items()}


class MetadataLog:
    """Folds declarations in log order. `model` is that of the first one."""

    def __init__(self) -> None:
        self.definitions: dict[str, QuestionDefinition] = {}
        self.model: ModelName | None = None
        self.options: ServiceOptions | None = None
        self._used_slot_count = 0
        self._setting_history: list[tuple[tuple[str, str], Setting]] = []

    def create_draft(self) -> "MetadataLog":
        """Return a copy of the definitions, for validating declarations that are not logged yet."""
        draft = MetadataLog()
        draft.definitions, draft._used_slot_count = dict(self.definitions), self._used_slot_count
        return draft

    def is_active(self, question: str) -> bool:
        """Return whether `question` is declared and not retired."""
        return question in self.definitions and not self.definitions[question].retired

    def has_slot_for(self, question: str) -> bool:
        if not question or self.is_active(question):
            return True
        is_within_total = (
            question in self.definitions or len(self.definitions) <= MAX_DEFINED_QUESTIONS
        )
        return is_within_total and self._used_slot_count < MAX_QUESTIONS

    def resolve_declaration(self, declaration: Declaration) -> QuestionDefinition:
        """Return the definition that `declaration` would give its question, or raise `BadInput`."""
        name = declaration.question
        known = self.definitions.get(name)
        if declaration.retired:
            if not known:
                raise BadInput(f"there is no question {name!r} to retire. Check its spelling.")
            return known._replace(retired=True)
        if not self.has_slot_for(name):
            raise BadInput(f"the question {name!r} would be one too many: {QUESTION_LIMIT_RULE}")
        if not known:
            classes = Classes(declaration.classes)
        elif declaration.inherited and not known.inherited:
            classes = known.classes
        else:
            classes = known.classes.including(declaration.classes)
        settings = dict(known.settings) if known else {}
        for setting, value in declaration.policy.items():
            _keep_later_setting(settings, setting, Setting(declaration.stamp, value))
        inherited = (not known or known.inherited) and declaration.inherited
        definition = QuestionDefinition(classes, inherited, settings)
        _check_settings(definition)
        return definition

    def set_definition(self, question: str, definition: QuestionDefinition) -> None:
        if question:
            self._used_slot_count += (not definition.retired) - self.is_active(question)
        self.definitions[question] = definition

    def apply_declaration(self, declaration: Declaration) -> bool:
        """Fold in the log's next declaration, and return whether it was accepted.

        One is skipped if another instance's record came first and conflicts with it.
        """
        self.model = self.model or declaration.model
        if declaration.model != self.model:
            return False
        try:
            self.set_definition(declaration.question, self.resolve_declaration(declaration))
        except BadInput:
            return False
        self.options = declaration.options or self.options
        self._setting_history += [
            ((declaration.question, name), Setting(declaration.stamp, value))
            for name, value in declaration.policy.items()
        ]
        return True

    def has_future_stamps(self, now: int) -> bool:
        return any(setting.stamp[0] > now for _, setting in self._setting_history)

    def correct_future_stamps(self, now: int) -> None:
        """Reorder the settings that are stamped after `now`, so that later ones take effect."""
        history = self._setting_history
        stamps = correct_future_stamps(((key, one.stamp) for key, one in history), now)
        self._setting_history = [
            (key, Setting(stamp, one.value))
            for (key, one), stamp in zip(history, stamps, strict=True)
        ]
        latest = defaultdict[str, dict[str, Setting]](dict)
        for (question, name), setting in self._setting_history:
            _keep_later_setting(latest[question], name, setting)
        for question, settings in latest.items():
            known = self.definitions[question]
            try:
                _check_settings(known._replace(settings=settings))
            except BadInput:  # The overruled values conflict, so keep the current ones.
                settings = {
                    name: Setting(settings[name].stamp, value)
                    for name, value in known.get_policy_values().items()
                }
            self.definitions[question] = known._replace(settings=settings)


def _keep_later_setting(settings: dict[str, Setting], name: str, setting: Setting) -> None:
    if name not in settings or settings[name].stamp < setting.stamp:
        settings[name] = setting


def _check_settings(definition: QuestionDefinition) -> None:
    class_targets(Policy().changed(**definition.get_policy_values()), definition.classes)
