package grader.junit;

import grader.wire.Json;
import java.lang.annotation.Annotation;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;

/** Has JUnit find the tests of one file, and keeps those that the grader asks for by name. */
final class Selection {
    /** JUnit 4 reports a class that it cannot run as a test of this name. */
    private static final String BROKEN_CLASS = "initializationError";

    final Names names;

    private final List<DiscoverySelector> classes = new ArrayList<>();

    /** Null for all. */
    private final List<Object> wanted;

    private final Map<String, UniqueId> found = new HashMap<>();

    Selection(Map<String, Object> request, ClassLoader loader) throws ClassNotFoundException {
        names = new Names((String) request.get("stem"));
        wanted = request.get("only") == null ? null : Json.array(request.get("only"));
        for (Object name : Json.array(request.get("classes"))) {
            add(loader.loadClass((String) name));
        }
    }

    /** JUnit finds inner classes by itself, but static ones only through a JUnit 4 runner. */
    private void add(Class<?> kind) {
        classes.add(DiscoverySelectors.selectClass(kind));
        for (Annotation annotation : kind.getAnnotations()) {
            if (annotation.annotationType().getName().equals("org.junit.runner.RunWith")) {
                return;
            }
        }
        Class<?>[] members = kind.getDeclaredClasses();
        Arrays.sort(members, Comparator.comparing(Class::getName));
        for (Class<?> member : members) {
            if (Modifier.isStatic(member.getModifiers())) {
                add(member);
            }
        }
    }

    TestPlan discover(Launcher launcher) {
        PostDiscoveryFilter filter = descriptor -> FilterResult.includedIf(keeps(descriptor));
        TestPlan plan = launcher.discover(request(classes).filters(filter).build());
        if (wanted == null || found.keySet().containsAll(wanted)
                || !found.values().stream().allMatch(Names::isOfJupiter)) {
            return plan;
        }
        // JUnit 5 makes a method's cases only as it runs them, so no filter sees them.
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (Object each : wanted) {
            String[] parts = ((String) each).split("[\\[\\]]");
            UniqueId method = found.get(parts[0]);
            if (method != null) {
                UniqueId id = parts.length == 1 ? method : caseOf(method, parts[1].split("-"));
                selectors.add(DiscoverySelectors.selectUniqueId(id));
            }
        }
        return launcher.discover(request(selectors).build());
    }

    private boolean keeps(TestDescriptor descriptor) {
        String name = names.of(descriptor);
        if (wanted == null || name.endsWith(BROKEN_CLASS)) {
            return true;
        }
        for (Object each : wanted) {
            if (each.equals(name) || ((String) each).startsWith(name + "[")) {
                found.put(name, descriptor.getUniqueId());
                return true;
            }
        }
        return false;
    }

    private static UniqueId caseOf(UniqueId method, String[] numbers) {
        if (method.getLastSegment().getType().equals("test-template")) {
            return method.append("test-template-invocation", "#" + numbers[0]);
        }
        UniqueId id = method;
        for (int index = 0; index < numbers.length; index++) {
            String type = index < numbers.length - 1 ? "dynamic-container" : "dynamic-test";
            id = id.append(type, "#" + numbers[index]);
        }
        return id;
    }

    /** Time is measured for the whole JVM, so only one test may run at once. */
    private static LauncherDiscoveryRequestBuilder request(List<DiscoverySelector> selectors) {
        return LauncherDiscoveryRequestBuilder.request().selectors(selectors)
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                .configurationParameter("junit.vintage.execution.parallel.enabled", "false");
    }
}
