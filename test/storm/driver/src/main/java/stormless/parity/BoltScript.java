package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.FailedException;
import org.apache.storm.topology.ReportedFailedException;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.utils.TupleUtils;
import org.apache.storm.utils.Utils;

/** Runs a bolt's steps on each input. A bolt has one of the two collectors; the other is null. */
final class BoltScript {
  private final Script script;
  private final List<Tuple> held = new ArrayList<>();
  private int inputs;

  BoltScript(Script script) {
    this.script = script;
  }

  void execute(Tuple input, OutputCollector rich, BasicOutputCollector basic) {
    boolean tick = TupleUtils.isTick(input);
    if (tick) {
      script.record(
          "tick",
          "source", input.getSourceComponent(),
          "sourceTask", input.getSourceTask(),
          "stream", input.getSourceStreamId(),
          "fields", input.getFields().toList(),
          "values", input.getValues());
    } else {
      inputs++;
      script.received(input);
    }
    script.journal().unfinished.incrementAndGet();
    try {
      for (JsonNode step : script.spec.path(tick ? "onTick" : "script")) {
        if (applies(step, input)) run(step, input, rich, basic);
      }
    } finally {
      script.journal().unfinished.decrementAndGet();
    }
  }

  private boolean applies(JsonNode step, Tuple input) {
    Object first = input.getValue(0);
    return (!step.has("when") || Json.value(step.get("when")).equals(first))
        && (!step.has("unless") || !Json.value(step.get("unless")).equals(first))
        && (!step.has("nth") || step.get("nth").asInt() == inputs);
  }

  private void run(JsonNode step, Tuple input, OutputCollector rich, BasicOutputCollector basic) {
    String op = step.get("op").asText();
    switch (op) {
      case "emit" -> emit(step, input, rich, basic);
      case "ack" -> rich.ack(input);
      case "fail" -> rich.fail(input);
      case "resetTimeout" -> rich.resetTimeout(input);
      case "reportError" -> rich.reportError(new RuntimeException("scripted"));
      case "hold" -> held.add(input);
      case "ackHeld" -> {
        held.forEach(rich::ack);
        held.clear();
      }
      case "sleep" -> Utils.sleep(step.get("ms").asLong());
      case "mark" -> script.record("mark", "values", input.getValues());
      case "ask" -> step.get("calls").forEach(call -> script.answer(input, call));
      case "throwFailed" -> throw new FailedException("scripted");
      case "throwReported" -> throw new ReportedFailedException("scripted");
      case "throw" -> throw new IllegalStateException("scripted");
      default -> throw new IllegalArgumentException("Unknown step " + op);
    }
  }

  private void emit(JsonNode step, Tuple input, OutputCollector rich, BasicOutputCollector basic) {
    String stream = Script.stream(step);
    List<Object> values = step.has("values") ? Json.list(step.get("values")) : new ArrayList<>(input.getValues());
    if (step.path("countDown").asBoolean()) values.set(0, input.getLong(0) - 1);
    if (basic != null) {
      script.emit(step, values, () -> basic.emit(stream, values), task -> basic.emitDirect(task, stream, values));
      return;
    }
    List<Tuple> anchors =
        switch (step.path("anchor").asText("input")) {
          case "none" -> List.of();
          case "held" -> List.copyOf(held);
          case "twice" -> List.of(input, input);
          default -> List.of(input);
        };
    script.emit(
        step,
        values,
        () -> rich.emit(stream, anchors, values),
        task -> rich.emitDirect(task, stream, anchors, values));
  }
}
