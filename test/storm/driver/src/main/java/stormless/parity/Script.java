package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.Serializable;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.tuple.Tuple;

/** One component of a scenario, and what spouts and bolts do alike. The language is in scenario.ts. */
final class Script implements Serializable {
  final JsonNode spec;
  private final String scenario;
  private transient TopologyContext context;

  Script(String scenario, JsonNode spec) {
    this.scenario = scenario;
    this.spec = spec;
  }

  Journal journal() {
    return Journal.of(scenario);
  }

  void start(TopologyContext context) {
    this.context = context;
    record("started");
    for (JsonNode call : spec.path("askContext")) answer(context, call);
    journal().started(context);
  }

  void declare(OutputFieldsDeclarer declarer) {
    for (JsonNode stream : spec.path("streams")) {
      declarer.declareStream(
          stream.get("id").textValue(),
          stream.path("direct").asBoolean(),
          Json.fields(stream.get("fields")));
    }
  }

  void record(String type, Object... namesAndValues) {
    journal().record(context, type, namesAndValues);
  }

  void answer(Object subject, JsonNode call) {
    record("answer", "call", call, "answer", Questions.ask(subject, call));
  }

  void received(Tuple input) {
    record(
        "received",
        "source", input.getSourceComponent(),
        "sourceTask", input.getSourceTask(),
        "stream", input.getSourceStreamId(),
        "values", input.getValues().stream().map(Script::unwrapped).toList());
  }

  /** A late tuple travels whole, inside another. */
  private static Object unwrapped(Object value) {
    return value instanceof Tuple tuple ? tuple.getValues() : value;
  }

  static String stream(JsonNode step) {
    return step.path("stream").asText("default");
  }

  /** Returns false if Storm threw. */
  boolean emit(JsonNode step, List<Object> values, Supplier<List<Integer>> emit, IntConsumer direct) {
    try {
      JsonNode to = step.get("to");
      List<Integer> tasks = null;
      if (to == null) tasks = List.copyOf(emit.get());
      else direct.accept(context.getComponentTasks(to.get(0).asText()).get(to.get(1).asInt()));
      record("emitted", "stream", stream(step), "values", values, "id", step.get("id"), "tasks", tasks);
      return true;
    } catch (RuntimeException error) {
      record("threw", "op", "emit", "values", values, "message", error.toString());
      return false;
    }
  }
}
