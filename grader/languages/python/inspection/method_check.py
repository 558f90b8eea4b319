"""Compare the methods of one Python class with the template's."""

from grader.inspection.structure import StructureFindings, namesake
from grader.languages.python.inspection.comparison import ClassComparison
from grader.languages.python.inspection.methods import DeclaredMethod
from grader.languages.python.inspection.spec import is_special

# If a class lacks the key, Python falls back on these, so the operation still works.
_FALLBACKS = {
    "__init__": ("__new__",),
    "__str__": ("__repr__",),
    "__ne__": ("__eq__",),
    "__lt__": ("__gt__",),
    "__gt__": ("__lt__",),
    "__le__": ("__ge__",),
    "__ge__": ("__le__",),
    "__bool__": ("__len__",),
    "__iter__": ("__getitem__",),
    "__contains__": ("__iter__", "__getitem__"),
    "__iadd__": ("__add__",),
    "__post_init__": ("__init__",),
}
_CALLED_ON_CLASS = ("static", "class")


class MethodCheck:
    """Reports the required methods that are missing or declared wrongly, and the extra ones.

    An extra method that stands for a missing one is taken off the list of extras, so a misnamed
    method is one finding and not two. Call `run` once.
    """

    def __init__(self, comparison: ClassComparison) -> None:
        self._comparison = comparison
        self._spec = comparison.spec
        self._outline = comparison.outline
        self._findings = comparison.findings
        self._extras: dict[str, DeclaredMethod] = {}
        for name, method in self._outline.methods.items():
            is_new = name not in self._spec.outline.members
            if is_new and comparison.is_student_file(method.file) and not comparison.allows(name):
                self._extras[name] = method

    def run(self) -> set[str]:
        """Report the differences. Return the required methods that are absent or still stubs."""
        stubs = set()
        missing = []
        for name, wanted in self._spec.methods.items():
            found = self._outline.methods.get(name)
            if found is None:
                if not self._is_supplied(name, wanted) and not self._comparison.is_inherited(name):
                    missing.append(name)
            elif self._comparison.is_student_file(found.file):
                self._compare(name, wanted, found)
                if wanted.stub is not None and found.stub in ("", wanted.stub):
                    stubs.add(name)
        absent = self._report_missing(missing)
        if self._comparison.is_strict:
            self._report_extras()
            self._report_extras_added_later()
        return stubs | absent

    def _is_supplied(self, name: str, wanted: DeclaredMethod) -> bool:
        """Return whether calls work although the source shows no such method."""
        outline = self._outline
        observed = self._comparison.observed
        if outline.has_unknown_members:
            return True
        if name == "__init__" and (outline.is_enum or not wanted.parameters):
            return True
        offered = {*outline.members, *outline.generated, *observed.methods, *observed.fields}
        for base in outline.library_bases:
            if base not in self._spec.outline.library_bases:
                offered |= _concrete_members(base)
        return not offered.isdisjoint((name, *_FALLBACKS.get(name, ())))

    def _report_missing(self, missing: list[str]) -> set[str]:
        """Report each missing method, and return those that no other method stands for."""
        substitutes: dict[str, str] = {}
        if misspelt := self._misspelt_init():
            substitutes["__init__"] = misspelt
            del self._extras[misspelt]
            missing = list(dict.fromkeys(["__init__", *missing]))
        # First the names that are only spelled wrongly, so that a guess does not take their match.
        for find_substitute in (self._find_by_spelling, self._guess_by_signature):
            for name in missing:
                if name in substitutes:
                    continue
                if other := find_substitute(name):
                    substitutes[name] = other
                    del self._extras[other]

        for name in missing:
            heading = self._spec.methods[name].heading(name)
            problem = f"{self._spec.name} has no method `{name}`"
            if other := substitutes.get(name):
                message = f"{problem}, but it has `{other}`. Use the template's name: `{heading}`."
                place = self._outline.methods[other].place
                self._findings.add("missing-method", place, other, message)
            else:
                message = f"{problem}. Add `{heading}`, as in the template."
                self._findings.add("missing-method", self._comparison.place, name, message)
        return set(missing) - substitutes.keys()

    def _misspelt_init(self) -> str | None:
        """Find a method such as `_init_` or `__int__` that sets fields, and that nothing calls."""
        outline = self._outline
        has_init = "__init__" in outline.methods or "__init__" in outline.generated
        if has_init or "__init__" not in self._spec.methods:
            return None
        field_setters = set()
        for sites in outline.instance.values():
            for site in sites:
                field_setters.add(site.source.owner[site.node])
        candidates = []
        for name, method in self._extras.items():
            sets_fields = method.node is not None and method.node in field_setters
            if sets_fields and not self._comparison.usage.mentions(name):
                candidates.append(name)
        return namesake("__init__", sorted(candidates))

    def _find_by_spelling(self, name: str) -> str | None:
        return namesake(name, sorted(other for other in self._extras if not _is_dunder(other)))

    def _guess_by_signature(self, name: str) -> str | None:
        if self._comparison.is_strict:
            tried = set()  # one function may have many names
            for other, method in self._extras.items():
                if other.startswith("_") or (method.node, method.kind) in tried:
                    continue
                if method.takes_calls_of(self._spec.methods[name]):
                    return other
                tried.add((method.node, method.kind))
        return None

    def _compare(self, name: str, wanted: DeclaredMethod, found: DeclaredMethod) -> None:
        """Report the first difference, if there is one."""
        if "unknown" in (wanted.kind, found.kind) or name == "__new__":
            return
        if name == "__init__" and self._outline.is_enum:
            return  # Python calls it, with whatever values the student gave the members
        label = f"{self._spec.name}.{name}"
        if wanted.kind == "property":
            if found.kind != "property":
                message = f"`{label}` must be a property. Add `@property`."
                self._findings.add("signature", found.place, name, message)
        elif found.kind == "property":
            message = f"`{label}` must be a method. Remove `@property`."
            self._findings.add("signature", found.place, name, message)
        elif wanted.kind in _CALLED_ON_CLASS and found.kind not in _CALLED_ON_CLASS:
            message = (
                f"`{label}` must work without an object. Write it as `{wanted.heading(name)}`, "
                f"under `@{wanted.kind}method`."
            )
            self._findings.add("static", found.place, name, message)
        elif found.kind in _CALLED_ON_CLASS and wanted.kind not in _CALLED_ON_CLASS:
            message = (
                f"`{label}` must be a method of each object. Remove `@{found.kind}method`, "
                f"and write it as `{wanted.heading(name)}`."
            )
            self._findings.add("static", found.place, name, message)
        else:
            check_signature(label, name, wanted, found, self._findings)

    def _report_extras(self) -> None:
        for name, method in self._extras.items():
            if not name.startswith("_"):
                noun = "property" if method.kind == "property" else "method"
                message = (
                    f"{self._spec.name} has an extra public {noun} `{name}`. "
                    f"Rename it `_{name}` to make it private, or remove it."
                )
                self._findings.add("extra-method", method.place, name, message)

    def _report_extras_added_later(self) -> None:
        """Report public methods that the live class had, but that its body does not define."""
        comparison = self._comparison
        usage = comparison.usage
        known = {*self._outline.methods, *self._outline.generated, *self._spec.outline.members}
        has_computed_name = False
        for name in sorted(comparison.observed.methods - known):
            if name.startswith("_") or is_special(name) or comparison.allows(name):
                continue
            sites = [*self._outline.static.get(name, ()), *usage.stores.get(name, ())]
            if sites:
                message = (
                    f"{self._spec.name} is given an extra public method `{name}`. Make it private."
                )
                self._findings.add("extra-method", sites[0].place, name, message)
            else:
                has_computed_name = True
        if has_computed_name and usage.reflection:
            message = (
                f"{self._spec.name} gains an extra public method while it runs. Make it private."
            )
            self._findings.add("extra-method", usage.reflection[0].place, "", message)


def check_signature(
    label: str,
    name: str,
    wanted: DeclaredMethod,
    found: DeclaredMethod,
    findings: StructureFindings,
) -> None:
    """Report a function or method that refuses a call which the template's takes."""
    if not found.takes_calls_of(wanted):
        message = (
            f"`{label}` cannot take the calls that the template specifies. "
            f"Write it as `{wanted.heading(name)}`."
        )
        findings.add("signature", found.place, name, message)


def _concrete_members(library_class: type) -> set[str]:
    """Return the names that a class implements, leaving out what every `object` has."""
    names: set[str] = set()
    for cls in library_class.__mro__[:-1]:
        names.update(vars(cls))
    return names.difference(getattr(library_class, "__abstractmethods__", ()))


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
