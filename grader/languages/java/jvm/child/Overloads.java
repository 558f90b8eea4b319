package grader.child;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Chooses, among the overloads of a method or constructor, the one whose parameters take the test's
 * values with the least conversion.
 */
final class Overloads {
    private static final int AS_VARARGS = 1000;

    private final Conversions conversions;
    private final Object[] values;
    private final List<Object> keywords;

    Overloads(Conversions conversions, Object[] values, List<Object> keywords) {
        this.conversions = conversions;
        this.values = values;
        this.keywords = keywords;
    }

    boolean anyFits(List<? extends Executable> overloads) {
        return best(overloads) != null;
    }

    Call choose(List<? extends Executable> overloads) {
        Call call = best(overloads);
        if (call == null) {
            throw new Builtin("TypeError", mismatch(overloads));
        }
        for (int index = 0; index < call.types.length; index++) {
            call.arguments[index] = conversions.convert(call.arguments[index], call.types[index]);
        }
        return call;
    }

    private Call best(List<? extends Executable> overloads) {
        Call best = null;
        for (Executable code : overloads) {
            Call call = priced(code, arranged(code), 0);
            if (call == null && code.isVarArgs()) {
                call = priced(code, packed(code), AS_VARARGS);
            }
            if (call != null && (best == null || call.beats(best))) {
                best = call;
            }
        }
        return best;
    }

    private Call priced(Executable code, Object[] arguments, int surcharge) {
        if (arguments == null) {
            return null;
        }
        Call call = new Call(code, arguments);
        call.cost = surcharge;
        for (int index = 0; index < arguments.length && call.cost < Conversions.NEVER; index++) {
            call.cost += conversions.cost(arguments[index], call.types[index]);
        }
        return call.cost < Conversions.NEVER ? call : null;
    }

    /** The values in the order of the parameters, or null. */
    private Object[] arranged(Executable code) {
        if (code.getParameterCount() != values.length) {
            return null;
        }
        Object[] arguments = values.clone();
        int positional = values.length - keywords.size();
        for (int index = positional; index < values.length; index++) {
            Parameter parameter = code.getParameters()[index];
            int keyword = 0;
            while (!Names.matches(Names.java((String) keywords.get(keyword)), parameter.getName())) {
                if (++keyword == keywords.size()) {
                    return null;
                }
            }
            arguments[index] = values[positional + keyword];
        }
        return arguments;
    }

    private Object[] packed(Executable code) {
        int fixed = code.getParameterCount() - 1;
        if (values.length < fixed || !keywords.isEmpty()) {
            return null;
        }
        Object[] arguments = Arrays.copyOf(values, fixed + 1);
        arguments[fixed] = new Tuple(Arrays.copyOfRange(values, fixed, values.length));
        return arguments;
    }

    private String mismatch(List<? extends Executable> overloads) {
        List<String> given = new ArrayList<>();
        for (Object value : values) {
            given.add(value == null ? "null"
                    : Link.suits(value) ? "a " + Link.tagOf(value).replace("dict", "map")
                            .replace("list", "list or array")
                    : Members.nameOf(Members.classOf(value)));
        }
        List<String> offered = new ArrayList<>();
        for (Executable code : overloads) {
            List<String> types = new ArrayList<>();
            for (Class<?> type : code.getParameterTypes()) {
                types.add(type.getSimpleName());
            }
            String name = code instanceof Method
                    ? code.getName() : code.getDeclaringClass().getSimpleName();
            offered.add("`" + name + "(" + String.join(", ", types) + ")`");
        }
        offered.sort(null);
        return "The test passes (" + String.join(", ", given) + "), which does not fit "
                + String.join(" or ", offered);
    }

    /** One overload, with the arguments for it. */
    static final class Call {
        final Executable code;
        final Object[] arguments;
        private final Type[] types;
        private int cost;

        private Call(Executable code, Object[] arguments) {
            this.code = code;
            this.arguments = arguments;
            // An inner class's constructor has a parameter that its generic signature lacks.
            Type[] generic = code.getGenericParameterTypes();
            types = generic.length == arguments.length ? generic : code.getParameterTypes();
        }

        /** At one cost the more specific wins. Reflection lists overloads in no fixed order. */
        private boolean beats(Call other) {
            if (cost != other.cost) {
                return cost < other.cost;
            }
            if (narrows(other) != other.narrows(this)) {
                return narrows(other);
            }
            return code.toString().compareTo(other.code.toString()) < 0;
        }

        private boolean narrows(Call other) {
            Class<?>[] own = code.getParameterTypes();
            Class<?>[] theirs = other.code.getParameterTypes();
            boolean narrower = own.length == theirs.length;
            for (int index = 0; narrower && index < own.length; index++) {
                narrower = theirs[index].isAssignableFrom(own[index]);
            }
            return narrower;
        }
    }
}
