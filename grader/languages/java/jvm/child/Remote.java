package grader.child;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * A proxy for a function or object of the test. It can implement any interface, and sends each call
 * back to the test process.
 */
final class Remote implements InvocationHandler {
    /** The name of its class in Python, or of its kind of value. */
    final String type;

    /** Its encoding, if it is sent by value and not by number. */
    final Object form;

    /** An exception's first argument. */
    Object detail;

    private final Server server;
    private final Conversions conversions;

    Remote(Server server, Conversions conversions, String type, Object form) {
        this.server = server;
        this.conversions = conversions;
        this.type = type;
        this.form = form;
    }

    /** Null if the value is not the test's. */
    static Remote behind(Object value) {
        if (value instanceof Proxy && Proxy.getInvocationHandler(value) instanceof Remote remote) {
            return remote;
        }
        return value instanceof Remote remote ? remote : null;
    }

    Object implementing(Class<?> contract) {
        return Proxy.newProxyInstance(contract.getClassLoader(), new Class<?>[] {contract}, this);
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        if (method.getDeclaringClass() == Object.class) {
            return method.invoke(this, arguments);
        }
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        Object[] request = new Object[3 + arguments.length];
        request[0] = this;
        request[1] = type.equals("function") ? null : Names.python(method.getName());
        System.arraycopy(arguments, 0, request, 3, arguments.length);
        Object result = server.request("call", request);
        boolean wanted = method.getReturnType() != void.class;
        return wanted ? conversions.convert(result, method.getGenericReturnType()) : null;
    }

    private boolean isObject() {
        return form == null && !type.equals("function") && !type.equals("name");
    }

    @Override
    public boolean equals(Object other) {
        Remote twin = behind(other);
        if (twin == this || twin == null) {
            return twin == this;
        }
        if (!isObject()) {
            return form != null && form.equals(twin.form);
        }
        return Boolean.TRUE.equals(server.request("operate", "equals", this, twin));
    }

    @Override
    public int hashCode() {
        return type.hashCode();
    }

    @Override
    public String toString() {
        return isObject() ? (String) server.request("operate", "text", this) : "<" + type + ">";
    }
}
