"""Compare the fields of one Python class with the template's, in the source and on live objects."""

import ast
from types import FunctionType

from grader.inspection.structure import (
    SAME_SPELLING,
    Place,
    dummy_node_message,
    extra_field_message,
    namesake,
    normalized,
    not_linked_message,
    remove_field_advice,
    renamed_field_message,
    unused_field_message,
)
from grader.languages.python.inspection.annotations import admits, literal_type
from grader.languages.python.inspection.comparison import ClassComparison
from grader.languages.python.inspection.dummy_nodes import dummy_node
from grader.languages.python.inspection.outline import Site
from grader.languages.python.inspection.spec import FieldSpec, is_special

_PYTHONS_OWN_ATTRIBUTES = {
    *(*dir(type), *dir(FunctionType), *dir(BaseException)),
    *("__notes__", "__orig_class__", "__weakref__", "__wrapped__"),
}


class FieldCheck:
    """Gives each required field at most one finding, which also covers a field used in its place.

    A field that takes part in such a finding is taken off the list of extras, and those that
    remain are reported last. Each `_check_` method returns whether it settled its field. Call
    `run` once.
    """

    def __init__(self, comparison: ClassComparison, unwritten: set[str]) -> None:
        """`unwritten` are the required methods that are absent or still stubs."""
        self._comparison = comparison
        self._spec = comparison.spec
        self._name = comparison.spec.name
        self._outline = comparison.outline
        self._observed = comparison.observed
        self._usage = comparison.usage
        self._findings = comparison.findings
        self._unwritten = unwritten
        self._extras = self._find_extras()

    def run(self) -> None:
        present = []
        absent = []
        for field in self._spec.fields.values():
            if self._comparison.is_inherited(field.name):
                continue
            # A list in place of the nodes is that one mistake, whatever its field's name and type.
            if self._observed.listed and self._check_links(field):
                continue
            if self._has(field):
                present.append(field)
            else:
                absent.append(field)
        # First the names that are only spelled wrongly, so that a guess does not take their match.
        unmatched = []
        for field in absent:
            if not self._check_spelling(field):
                unmatched.append(field)
        for field in unmatched:
            self._report_missing(field)
        checks = (
            self._check_static,
            self._check_type,
            self._check_links,
            self._check_use,
            self._check_start,
        )
        for field in present:
            for check in checks:
                if check(field):
                    break
        if self._comparison.is_strict:
            self._report_extras()

    def _sites(self, name: str) -> list[Site]:
        """Return the places that set a field, with those in `__init__` first."""
        sites = [*self._outline.instance.get(name, ()), *self._outline.static.get(name, ())]
        sites.sort(key=lambda site: (not site.in_init, site.place))
        return sites or self._usage.stores.get(name, [])

    def _place(self, name: str) -> Place:
        """Return the best place in the student's files for a finding about a field."""
        for site in [*self._sites(name), self._outline.declared.get(name)]:
            if site and self._comparison.is_student_file(site.source.file):
                return site.place
        return self._comparison.place

    def _find_extras(self) -> dict[str, Place]:
        """Return the fields that the template lacks, in source order. Constants do not count."""
        outline = self._outline
        places = {name: self._place(name) for name in (*outline.instance, *sorted(outline.changed))}
        for name, site in outline.slots.items():
            places.setdefault(name, site.place)
        for name, method in outline.methods.items():
            if method.cached and name.startswith("_"):
                places[name] = method.place
        # A field that the student's source cannot have set is a test's, or a library's.
        for name in sorted(self._observed.fields & self._usage.stores.keys()):
            if name not in outline.methods:
                places.setdefault(name, self._place(name))
        extras = {}
        for name in sorted(places, key=places.__getitem__):
            file, _ = places[name]
            if self._comparison.is_student_file(file) and not self._is_allowed(name):
                extras[name] = places[name]
        return extras

    def _is_allowed(self, name: str) -> bool:
        spec = self._spec
        if name in spec.outline.members or self._comparison.allows(name):
            return True
        if is_special(name) and (self._outline.is_enum or name in _PYTHONS_OWN_ATTRIBUTES):
            return True
        # A public field or property may keep its value in a private field of the same name.
        public = name.lstrip("_")
        is_property = public in spec.methods and spec.methods[public].kind == "property"
        return public in spec.fields or is_property

    def _has(self, field: FieldSpec) -> bool:
        name = field.name
        outline = self._outline
        if name in outline.instance or name in outline.static or name in outline.methods:
            return True
        if name in self._observed.fields or name in self._observed.constants:
            return True
        return name in self._usage.set_from_outside and (outline.is_enum or not self._observed.seen)

    def _check_spelling(self, field: FieldSpec) -> bool:
        """Report a field or constant whose name is another spelling of the required one."""
        candidates = list(self._extras)
        for name in self._outline.static:
            if name not in self._spec.outline.members and not is_special(name):
                candidates.append(name)
        other = namesake(field.name, sorted(candidates), SAME_SPELLING)
        if other is None:
            other = namesake(field.name, sorted(self._extras))
        if other is None:
            return False
        place = self._extras.pop(other, None) or self._place(other)
        made_public = field.name.startswith("_") and not other.startswith("_")
        if made_public and normalized(other) == normalized(field.name):
            message = f"{self._name}'s field `{other}` must be private. Rename it `{field.name}`."
            self._findings.add("public-field", place, other, message)
        else:
            self._report_renamed(field, other, place)
        return True

    def _report_renamed(self, field: FieldSpec, other: str, place: Place) -> None:
        self._excuse_holders(field)
        message = renamed_field_message(self._name, field.name, other, str(field))
        self._findings.add("missing-field", place, other, message)

    def _report_missing(self, field: FieldSpec) -> None:
        name = field.name
        is_of_class = field.owner == "class"
        if self._extras and not is_of_class and self._comparison.is_strict:
            holders = [other for other in self._extras if self._observed.may_hold_elements(other)]
            other = (holders or list(self._extras))[0]
            self._report_renamed(field, other, self._extras.pop(other))
            return
        # A method that is not written yet may be the one that would set it.
        is_declared = name in self._outline.declared
        if "__init__" in self._unwritten and not is_of_class:
            return
        if self._unwritten and is_declared:
            return
        may_be_set_unseen = self._outline.has_unknown_members or self._usage.reflection
        if self._observed.seen or not may_be_set_unseen:
            problem = "never sets its field" if is_declared else "has no field"
            where = "in the class's body" if is_of_class else "in `__init__`"
            message = f"{self._name} {problem} `{name}`. Set `{field}` {where}."
            self._findings.add("missing-field", self._place(name), name, message)

    def _check_static(self, field: FieldSpec) -> bool:
        """Report a field that belongs to each object and should to the class, or the reverse."""
        name = field.name
        outline = self._outline
        of_objects = name in outline.instance or name in self._observed.fields
        of_class = name in outline.static or name in self._observed.constants
        is_shared = (name in outline.changed and not of_objects) or outline.shares(name)
        if field.owner == "class" and of_objects and not of_class:
            message = (
                f"`{name}` must belong to the class {self._name}, not to each object. "
                "Set it in the class's body."
            )
        elif field.owner == "object" and is_shared:
            message = (
                f"All objects of {self._name} share one `{name}`. "
                f"Give each its own: set `self.{name}` in `__init__`."
            )
        else:
            return False
        self._findings.add("static", self._place(name), name, message)
        return True

    def _check_type(self, field: FieldSpec) -> bool:
        """Trust the live objects. If there were none, report only if every value set is wrong."""
        assignments = 0
        wrong_places = []
        wrong_types = []
        for site in self._sites(field.name):
            if self._comparison.is_student_file(site.source.file):
                assignments += 1
                type_name = literal_type(self._outline.program, site.source, site.value)
                if type_name and not admits(field.types, type_name):
                    wrong_places.append(site.place)
                    wrong_types.append(type_name)
        if field.name in self._observed.wrong_types and field.types:
            found = min(self._observed.wrong_types[field.name], default=None)
        elif wrong_types and len(wrong_types) == assignments and not self._observed.seen:
            found = wrong_types[0]
        else:
            return False
        self._excuse_holders(field)
        holds = f"a value of type `{found}`" if found else "a value of another type"
        message = f"{self._name}'s field `{field.name}` holds {holds}. It must be `{field}`."
        place = wrong_places[0] if wrong_places else self._place(field.name)
        self._findings.add("field-type", place, field.name, message)
        return True

    def _check_links(self, field: FieldSpec) -> bool:
        """If the class is not really linked, report that once, for its first field of nodes."""
        spec = self._spec
        if not (self._observed.unlinked and spec.linked_methods and field in spec.heads):
            return False
        if field != spec.heads[0]:
            return True
        self._excuse_holders(field)
        method_name = spec.linked_methods[0]
        method = self._outline.methods.get(method_name)
        place = method.place if method else self._comparison.place
        node_class = field.class_types[0]["name"]
        message = not_linked_message(self._name, method_name, node_class, f"`{field.name}`")
        self._findings.add("not-linked", place, field.name, message)
        return True

    def _check_start(self, field: FieldSpec) -> bool:
        """Report a list that starts with a node, although it has no element yet."""
        site = dummy_node(self._comparison, field)
        if site:
            message = dummy_node_message(self._name, field.name, "None")
            self._findings.add("dummy-node", site.place, field.name, message)
        return site is not None

    def _excuse_holders(self, field: FieldSpec) -> None:
        """A list that is used in place of the nodes is part of the same mistake."""
        if field in self._spec.heads:
            for holder in list(filter(self._observed.may_hold_elements, self._extras)):
                del self._extras[holder]

    def _check_use(self, field: FieldSpec) -> bool:
        """Report a private field that nothing reads."""
        name = field.name
        if not name.startswith("_") or self._unwritten or self._usage.reads(self._outline, name):
            return False
        if self._has_generated_readers() or self._template_never_reads(name):
            return False
        if namesake(name, list(self._extras), SAME_SPELLING):
            return self._check_spelling(field)  # a field of nearly that name does the work
        message = unused_field_message(self._name, name)
        self._findings.add("unused-field", self._place(name), name, message)
        return True

    def _has_generated_readers(self) -> bool:
        """The methods that a dataclass writes for the student read every field."""
        if "__eq__" in self._spec.outline.generated:
            return True
        not_in_source = self._spec.methods.keys() - self._outline.methods.keys() - {"__init__"}
        return bool(not_in_source & self._outline.generated)

    def _template_never_reads(self, name: str) -> bool:
        """A template with no stubs that never reads the field has the same fault."""
        template = self._spec.outline
        if any(method.stub is not None for method in template.methods.values()):
            return False
        uses = template.source.attributes.get(name, ())
        return not any(isinstance(use.ctx, ast.Load) for use in uses)

    def _report_extras(self) -> None:
        required = [name for name, field in self._spec.fields.items() if field.owner != "class"]
        advice = remove_field_advice(required)
        for name, place in self._extras.items():
            message = extra_field_message(self._name, name, advice)
            self._findings.add("extra-field", place, name, message)
        self._report_computed_extras(advice)

    def _report_computed_extras(self, advice: str) -> None:
        """Report fields that live objects had, but whose names are not in the source.

        They get one finding together, since the source has one place that sets them.
        """
        observed = self._observed
        written = {*self._usage.stores, *self._outline.members, *(observed.holders or ())}
        computed = [name for name in observed.fields - written if not self._is_allowed(name)]
        if not computed or not self._usage.reflection:
            return
        safe_names = observed.safe_to_show.intersection(computed)
        shown = f" `{min(safe_names)}`" if safe_names else ""
        message = f"{self._name} gains an extra field{shown} while it runs. {advice}"
        sites = self._usage.reflection
        in_same_file = [site for site in sites if site.source is self._outline.source]
        self._findings.add("extra-field", (in_same_file or sites)[0].place, "", message)
