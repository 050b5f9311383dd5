package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;

/** Each task runs the whole script, `perCall` emits to a nextTuple. */
final class ScriptedSpout extends BaseRichSpout {
  private final Script script;
  private final boolean awaitsTrees;
  private transient SpoutOutputCollector collector;
  private int next;

  ScriptedSpout(Script script, boolean awaitsTrees) {
    this.script = script;
    this.awaitsTrees = awaitsTrees;
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    script.declare(declarer);
  }

  @Override
  public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
    this.collector = collector;
    script.journal().unfinished.addAndGet(script.spec.path("script").size());
    script.start(context);
  }

  @Override
  public void nextTuple() {
    // Otherwise a slow start would eat into the short timeouts of some scenarios.
    if (!script.journal().allStarted()) return;
    JsonNode steps = script.spec.path("script");
    int end = Math.min(steps.size(), next + script.spec.path("perCall").asInt(1));
    while (next < end) emit(steps.get(next++));
  }

  private void emit(JsonNode step) {
    String stream = Script.stream(step);
    List<Object> values = Json.list(step.get("values"));
    Object id = step.has("id") ? Json.value(step.get("id")) : null;
    boolean sent =
        script.emit(
            step,
            values,
            () -> collector.emit(stream, values, id),
            task -> collector.emitDirect(task, stream, values, id));
    if (!sent || id == null || !awaitsTrees) script.journal().unfinished.decrementAndGet();
  }

  @Override
  public void ack(Object id) {
    script.record("acked", "id", id);
    settled();
  }

  @Override
  public void fail(Object id) {
    if (!script.spec.path("withoutFail").asBoolean()) script.record("failed", "id", id);
    settled();
  }

  private void settled() {
    if (awaitsTrees) script.journal().unfinished.decrementAndGet();
  }
}
