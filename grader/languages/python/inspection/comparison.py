"""What the checks of one class's methods and of its fields share."""

from dataclasses import dataclass

from grader.inspection.structure import Place, StructureFindings, is_allowed_extra
from grader.languages.python.inspection.observations import ObservedClass
from grader.languages.python.inspection.outline import Outline
from grader.languages.python.inspection.spec import ClassSpec
from grader.languages.python.inspection.usage import AttributeUsage
from grader.rubric.rules import Structure


@dataclass(frozen=True)
class ClassComparison:
    """One class of the template, all that is known of the student's, and where findings go."""

    spec: ClassSpec
    """The template's class."""
    outline: Outline
    """The student's class, as its source shows it."""
    observed: ObservedClass
    """The student's class, as its objects showed it while the tests ran."""
    usage: AttributeUsage
    policy: Structure
    findings: StructureFindings

    @property
    def place(self) -> Place:
        """Where the student's class begins."""
        return self.outline.source.file, self.outline.node.lineno

    @property
    def is_strict(self) -> bool:
        return self.policy.mode == "strict"

    def allows(self, name: str) -> bool:
        return is_allowed_extra(self.policy, self.spec.name, name)

    def is_student_file(self, file: str) -> bool:
        return file in self.outline.program.own

    def is_inherited(self, name: str) -> bool:
        """Return whether the template has this member in a base, where it is checked or given."""
        template = self.spec.outline
        if name in template.source.scopes[template.node].bindings:
            return False
        for source, base in template.lineage[1:]:
            is_public = not base.name.startswith("_")
            if is_public and name in Outline(template.program, source, base).members:
                return True
        return False
