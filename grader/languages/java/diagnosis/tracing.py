"""Put a call of `GraderProbes` before each statement, and in each loop. Every line stays put."""

from collections.abc import Iterable

from grader.languages.diagnosis import MOST_TURNS, MOST_TURNS_OF_ONE_LOOP, Edit, Probe, Tracing
from grader.languages.java.diagnosis.code import LOOPS, Code, body_of
from grader.languages.java.inspection.source import CLASSES, Node

_CLASS = "graderprobes.GraderProbes"
# `grader.child.Requests` looks for this class, and calls `report` at the end of each test.
_PROBES = """
package graderprobes;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

public final class GraderProbes {
    /** For each probe: 0 if it was not reached, or else 1 more than its loop has gone round. */
    private static final int[] turns = new int[%(probes)d];
    private static final List<Integer> spun = new ArrayList<>();
    private static int allTurns;

    public static void ran(int probe) {
        turns[probe] = 1;
    }

    public static void turned(int probe) {
        allTurns++;
        if (++turns[probe] > %(of_one_loop)d && allTurns > %(in_all)d) {
            int most = probe;
            for (int each = 0; each < turns.length; each++) {
                most = turns[each] > turns[most] ? each : most;
            }
            spun.clear();
            spun.add(most);
            throw new Error("stuck at probe " + most);
        }
    }

    public static Object report() {
        List<Integer> ran = new ArrayList<>();
        for (int each = 0; each < turns.length; each++) {
            if (turns[each] > 0) {
                ran.add(each);
            }
        }
        return Map.of("ran", ran, "spun", spun);
    }
}
"""


def tracing(codes: Iterable[Code]) -> Tracing:
    probes: list[Probe] = []
    edits: list[Edit] = []
    for code in codes:
        closings = []
        for node in filter(_is_traced, code.nodes):
            number = len(probes)
            probes.append(Probe(code.file, code.line(node)))
            call = f"{_CLASS}.ran({number}); "
            if node.is_under("BLOCK"):
                edits.append(code.before(node, call))
            else:
                edits.append(code.before(node, "{ " + call))
                closings.append(code.after(node, " }"))
            if node.kind in LOOPS:
                edits.append(code.before(body_of(node), f"{{ {_CLASS}.turned({number}); "))
                closings.append(code.after(body_of(node), " }"))
        # Where one statement ends just as the next begins, its brace must close first.
        edits = closings + edits
    limits = {"probes": len(probes), "of_one_loop": MOST_TURNS_OF_ONE_LOOP, "in_all": MOST_TURNS}
    return Tracing(probes, edits, {"GraderProbes.java": (_PROBES % limits).encode()})


def _is_traced(node: Node) -> bool:
    """Whether it is a statement before which another may stand."""
    parent = node.parent
    if parent is None or node.role != "statement" or node.method is None:
        return False
    if node.kind in ("BLOCK", *CLASSES) or parent.kind == "LABELED_STATEMENT":
        return False
    if node.kind == "VARIABLE":  # the `b` of `int a, b;` begins where `a` does
        return parent.kind == "BLOCK" and node.start >= node.previous_sibling_end
    if parent.kind == "FOR_LOOP" and node is not body_of(parent):
        return False
    return not any(each.role == "callee" and each.name in ("this", "super") for each in node.walk())
