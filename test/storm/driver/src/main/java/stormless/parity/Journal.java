package stormless.parity;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.storm.task.TopologyContext;

/** What the tasks of one scenario saw, in order. Storm copies components, so they find it by name. */
final class Journal {
  private static final Map<String, Journal> BY_SCENARIO = new ConcurrentHashMap<>();

  /** Script steps not yet run, tuples not yet executed and trees not yet settled. */
  final AtomicInteger unfinished = new AtomicInteger();

  private final List<Map<String, Object>> events = new ArrayList<>();
  private int expectedTasks = -1;
  private int startedTasks;
  private long lastEventMs;

  static Journal of(String scenario) {
    return BY_SCENARIO.computeIfAbsent(scenario, name -> new Journal());
  }

  synchronized void started(TopologyContext context) {
    expectedTasks =
        (int) context.getTaskToComponent().values().stream().filter(Journal::isScripted).count();
    startedTasks++;
    lastEventMs = System.currentTimeMillis();
  }

  private static boolean isScripted(String component) {
    return !component.startsWith("__") && !component.startsWith("$");
  }

  synchronized boolean allStarted() {
    return startedTasks == expectedTasks;
  }

  synchronized void record(TopologyContext context, String type, Object... namesAndValues) {
    Map<String, Object> event = new LinkedHashMap<>();
    event.put("type", type);
    event.put("component", context.getThisComponentId());
    event.put("task", context.getThisTaskId());
    for (int i = 0; i < namesAndValues.length; i += 2) {
      event.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    events.add(event);
    if (!type.equals("tick")) lastEventMs = System.currentTimeMillis();
  }

  synchronized boolean finished(long quietMs) {
    return allStarted()
        && unfinished.get() <= 0
        && System.currentTimeMillis() - lastEventMs >= quietMs;
  }

  synchronized List<Map<String, Object>> events() {
    return List.copyOf(events);
  }
}
