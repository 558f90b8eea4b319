"""The stubs that `init` makes of a Java solution compile, and give no answer away."""

import subprocess

from courses import need_tool, write_tree

from grader.languages.java.authoring import stubs

# Every line that has `SECRET` in it is part of the answer.
SOLUTION = """\
import java.util.*;
import java.util.function.IntUnaryOperator;

/** A deck 🂡 of cards. */
public class Deck extends ArrayList<String> {
    public static final int MOST = 52; // 🂡 kept
    static final Map<String, Integer> VALUES;
    static final IntUnaryOperator TWICE = n -> n * "SECRET".length();
    private static final int[] TABLE = table();
    private final int first;

    static {
        VALUES = Map.of("SECRET", 1);
    }

    /** Start with this much room. */
    public Deck(int room) {
        super(room);
        first = "SECRET".length();
    }

    /** SECRET: how the table is made. */
    private static int[] table() { return new int[] {'}'}; }

    private int peek() { return 1; // SECRET
    }

    @Override
    public String toString() {
        return new Object() { String text() { return "SECRET }"; } }.text();
    }

    enum Suit {
        CLUBS("C"),
        SPADES("S") {
            @Override
            int order() { return "SECRET".length(); }
        };

        private final String symbol;

        Suit(String symbol) {
            this.symbol = symbol;
        }

        int order() { return "SECRET".length(); }
    }

    enum Step {
        UP(n -> "SECRET".length());

        Step(IntUnaryOperator change) {}
    }

    record Pair(int low, int high) {
        Pair {
            if (low > high) throw new IllegalArgumentException("SECRET");
        }
    }

    interface Shuffler {
        void shuffle(Deck deck);

        default String name() { return "SECRET"; }
    }
}
"""
GIVEN = {
    "Shape.java": b"interface Shape { double area(); }",
    "Size.java": b"enum Size { BIG(2); final int n; Size(int n) { this.n = n; } }",
    "Empty.java": b"class Empty extends RuntimeException { Empty(String why) { super(why); } }",
}


def test_stubs_compile_and_keep_only_the_declarations(tmp_path):
    javac = need_tool("javac")
    sources = stubs.parse({"Deck.java": SOLUTION.encode(), **GIVEN})
    assert [name for name, source in sources.items() if stubs.has_work(source)] == ["Deck.java"]
    stub = stubs.stub(sources["Deck.java"], {"peek"}).decode()
    assert "SECRET" not in stub
    assert "table()" not in stub
    for kept in ("MOST = 52; // 🂡 kept", "this much room", "int peek()", "symbol = symbol"):
        assert kept in stub
    write_tree(tmp_path, {"Deck.java": stub.encode()})
    done = subprocess.run(
        [javac, "-encoding", "utf-8", "Deck.java"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr + stub
