"""Hold the fields of one class against the template's, in the source and on live objects."""

import ast
from types import FunctionType

from grader.languages.python.inspection.annotations import admits, literal_type
from grader.languages.python.inspection.comparison import Case, Place, namesake, plain
from grader.languages.python.inspection.outline import Site
from grader.languages.python.inspection.spec import Field, is_special

_PYTHONS_OWN = {
    *(*dir(type), *dir(FunctionType), *dir(BaseException)),
    *("__notes__", "__orig_class__", "__weakref__", "__wrapped__"),
}


class FieldCheck:
    """Each required field gets at most one finding, which also covers what stands in for it."""

    def __init__(self, case: Case, unwritten: set[str]) -> None:
        self._case = case
        self._name = case.spec.name
        self._outline = case.outline
        self._sighting = case.sighting
        self._unwritten = unwritten
        self._spare = self._spare_fields()

    def run(self) -> None:
        spec = self._case.spec
        fields = [f for f in spec.fields.values() if not self._case.is_inherited(f.name)]
        # A list in place of the nodes is that one mistake, whatever its field's name and type.
        if self._sighting.listed:
            fields = [field for field in fields if not self._check_links(field)]
        absent = [field for field in fields if not self._has(field)]
        present = [field for field in fields if field not in absent]
        # First the names that are only spelled wrongly, so that a guess does not take their match.
        for field in [field for field in absent if not self._check_spelling(field)]:
            self._report_missing(field)
        for field in present:
            _ = (
                self._check_home(field)
                or self._check_type(field)
                or self._check_links(field)
                or self._check_use(field)
            )
        if self._case.strict:
            self._report_extras()

    def _add(self, rule: str, place: Place, name: str, message: str) -> bool:
        self._case.breaches.add(rule, place, name, message)
        return True

    def _sites(self, name: str) -> list[Site]:
        outline = self._outline
        sites = [*outline.instance.get(name, ()), *outline.static.get(name, ())]
        sites.sort(key=lambda site: (not site.in_init, site.place))
        return sites or self._case.usage.stores.get(name, [])

    def _place(self, name: str) -> Place:
        sites = [*self._sites(name), self._outline.declared.get(name)]
        places = (site.place for site in sites if site and self._case.is_own(site.source.file))
        return next(places, self._case.place)

    def _spare_fields(self) -> dict[str, Place]:
        """The fields that the template lacks. Constants of the class are not fields."""
        outline, case = self._outline, self._case
        places = {name: self._place(name) for name in (*outline.instance, *sorted(outline.changed))}
        for name, site in outline.slots.items():
            places.setdefault(name, site.place)
        for name, method in outline.methods.items():
            if method.cached and name.startswith("_"):
                places[name] = method.file, method.line
        # A field that the student's source cannot have set is a test's, or a library's.
        for name in sorted(self._sighting.fields & case.usage.stores.keys()):
            if name not in outline.methods:
                places.setdefault(name, self._place(name))
        return {
            name: place
            for name, place in sorted(places.items(), key=lambda item: item[1])
            if case.is_own(place[0]) and not self._is_free(name)
        }

    def _is_free(self, name: str) -> bool:
        spec = self._case.spec
        # A public field or property may keep its value in a private field of the same name.
        public = name.lstrip("_")
        backs = public in spec.fields or (
            public in spec.methods and spec.methods[public].kind == "property"
        )
        is_pythons = is_special(name) and (self._outline.is_enum or name in _PYTHONS_OWN)
        return is_pythons or name in spec.outline.members or backs or self._case.allows(name)

    def _has(self, field: Field) -> bool:
        name, outline = field.name, self._outline
        return (
            name in {*outline.instance, *outline.static, *outline.methods}
            or name in self._sighting.fields | self._sighting.constants
            or (name in self._case.usage.set_from_outside and not self._sighting.seen)
            or (outline.is_enum and name in self._case.usage.set_from_outside)
        )

    def _check_spelling(self, field: Field) -> bool:
        constants = [
            name
            for name in self._outline.static
            if name not in self._case.spec.outline.members and not is_special(name)
        ]
        others = [*self._spare, *constants]
        other = namesake(field.name, others, cutoff=1) or namesake(field.name, self._spare)
        if other is None:
            return False
        place = self._spare.pop(other, None) or self._place(other)
        if field.name[0] == "_" and other[0] != "_" and plain(other) == plain(field.name):
            message = f"{self._name}'s field `{other}` must be private. Rename it `{field.name}`."
            return self._add("public-field", place, other, message)
        return self._report_renamed(field, other, place)

    def _report_renamed(self, field: Field, other: str, place: Place) -> bool:
        message = (
            f"{self._name} has no field `{field.name}`, but it has `{other}`. "
            f"Use the template's field: `{field}`."
        )
        self._drop_holders(field)
        return self._add("missing-field", place, other, message)

    def _report_missing(self, field: Field) -> None:
        case, name = self._case, field.name
        declared = name in self._outline.declared
        if self._spare and field.home != "class" and case.strict:
            holders = [other for other in self._spare if other in self._sighting.holders]
            other = (holders or list(self._spare))[0]
            self._report_renamed(field, other, self._spare.pop(other))
            return
        if "__init__" in self._unwritten and field.home != "class":
            return
        if self._unwritten and declared:
            return
        if self._sighting.seen or not (self._outline.open or case.usage.reflection):
            fault = "never sets its field" if declared else "has no field"
            where = "in the class's body" if field.home == "class" else "in `__init__`"
            message = f"{self._name} {fault} `{name}`. Set `{field}` {where}."
            self._add("missing-field", self._place(name), name, message)

    def _check_home(self, field: Field) -> bool:
        name, outline = field.name, self._outline
        of_objects = name in outline.instance or name in self._sighting.fields
        of_class = name in outline.static or name in self._sighting.constants
        is_shared = (name in outline.changed and not of_objects) or outline.shares(name)
        if field.home == "class" and of_objects and not of_class:
            message = (
                f"`{name}` must belong to the class {self._name}, not to each object. "
                "Set it in the class's body."
            )
        elif field.home == "object" and is_shared:
            message = (
                f"All objects of {self._name} share one `{name}`. "
                f"Give each its own: set `self.{name}` in `__init__`."
            )
        else:
            return False
        return self._add("static", self._place(name), name, message)

    def _check_type(self, field: Field) -> bool:
        program = self._outline.program
        literals = [
            (site, literal_type(program, site.source, site.value))
            for site in self._sites(field.name)
            if self._case.is_own(site.source.file)
        ]
        wrong = [(site, kind) for site, kind in literals if kind and not admits(field.types, kind)]
        if field.name in self._sighting.types and field.types:
            found = min(self._sighting.types[field.name], default=None)
        elif wrong and len(wrong) == len(literals) and not self._sighting.seen:
            found = wrong[0][1]
        else:
            return False
        self._drop_holders(field)
        holds = f"a value of type `{found}`" if found else "a value of another type"
        message = f"{self._name}'s field `{field.name}` holds {holds}. It must be `{field}`."
        place = wrong[0][0].place if wrong else self._place(field.name)
        return self._add("field-type", place, field.name, message)

    def _check_links(self, field: Field) -> bool:
        spec = self._case.spec
        if not (self._sighting.unlinked and spec.adders and field in spec.heads):
            return False
        if field != spec.heads[0]:
            return True
        self._drop_holders(field)
        node = next(each["name"] for each in field.types if "name" in each)
        method = self._outline.methods.get(spec.adders[0])
        place = (method.file, method.line) if method else self._case.place
        message = (
            f"{self._name} is not really linked. `{spec.adders[0]}` must put each element in a "
            f"{node} of its own that can be reached from `{field.name}`, and keep it nowhere else."
        )
        return self._add("not-linked", place, field.name, message)

    def _drop_holders(self, field: Field) -> None:
        """A list that stands in for the nodes is part of the same mistake."""
        if field in self._case.spec.heads:
            for holder in self._sighting.holders:
                self._spare.pop(holder, None)

    def _check_use(self, field: Field) -> bool:
        case, name = self._case, field.name
        template = case.spec.outline
        if not name.startswith("_") or self._unwritten or case.usage.reads(self._outline, name):
            return False
        # What a dataclass writes for the student reads every field.
        left_to_it = case.spec.methods.keys() - self._outline.methods.keys() - {"__init__"}
        if "__eq__" in template.generated or left_to_it & self._outline.generated:
            return False
        is_complete = all(method.stub is None for method in template.methods.values())
        uses = template.source.attributes.get(name, ())
        if is_complete and not any(isinstance(use.ctx, ast.Load) for use in uses):
            return False  # the template has the same fault
        if namesake(name, self._spare, cutoff=1):
            return self._check_spelling(field)  # its twin does the work
        message = (
            f"{self._name} never reads its field `{name}`. "
            "Use it in the methods that the handout describes."
        )
        return self._add("unused-field", self._place(name), name, message)

    def _report_extras(self) -> None:
        spec, sighting = self._case.spec, self._sighting
        own = [f"`{name}`" for name, field in spec.fields.items() if field.home != "class"]
        advice = f"Remove it: the template has {'only ' + ', '.join(own) if own else 'no fields'}."
        for name, place in self._spare.items():
            message = f"{self._name} has an extra field `{name}`. {advice}"
            self._add("extra-field", place, name, message)
        written = {*self._case.usage.stores, *self._outline.members, *sighting.holders}
        computed = sorted(name for name in sighting.fields - written if not self._is_free(name))
        if computed and (sites := self._case.usage.reflection):
            # One finding for them all: their number could tell of a hidden test, as could a name.
            shown = next((f" `{name}`" for name in computed if name in sighting.showable), "")
            message = f"{self._name} gains an extra field{shown} while it runs. {advice}"
            near = [site for site in sites if site.source is self._outline.source]
            self._add("extra-field", (near or sites)[0].place, "", message)
