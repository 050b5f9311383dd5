package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.storm.bolt.JoinBolt;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.WindowedBoltExecutor;
import org.apache.storm.topology.base.BaseWindowedBolt;
import org.apache.storm.topology.base.BaseWindowedBolt.Count;
import org.apache.storm.topology.base.BaseWindowedBolt.Duration;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.windowing.TupleWindow;

/**
 * Storm's own window executor, with one change that makes it repeatable: its watermark generator
 * runs after the inputs that the scenario names, instead of on a timer.
 */
final class ScriptedWindow extends WindowedBoltExecutor {
  private final Script script;
  private long inputs;

  ScriptedWindow(Script script) {
    super(sized(script.spec.has("join") ? join(script.spec.get("join")) : new Recording(script), script.spec.get("window")));
    this.script = script;
  }

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector collector) {
    super.prepare(conf, context, collector);
    script.start(context);
  }

  @Override
  public void execute(Tuple input) {
    super.execute(input);
    if (Json.list(script.spec.get("window").path("watermarkAfter")).contains(++inputs)) {
      watermarkGenerator().run();
    }
  }

  private Runnable watermarkGenerator() {
    try {
      Field field = WindowedBoltExecutor.class.getDeclaredField("waterMarkEventGenerator");
      field.setAccessible(true);
      return (Runnable) field.get(this);
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }

  private static BaseWindowedBolt sized(BaseWindowedBolt bolt, JsonNode window) {
    JsonNode length = window.get("length");
    JsonNode slide = window.get("slide");
    if (length.has("count") && slide.has("count")) bolt.withWindow(count(length), count(slide));
    else if (length.has("count")) bolt.withWindow(count(length), duration(slide));
    else if (slide.has("count")) bolt.withWindow(duration(length), count(slide));
    else bolt.withWindow(duration(length), duration(slide));
    if (window.has("timestampField")) bolt.withTimestampField(window.get("timestampField").asText());
    if (window.has("lag")) bolt.withLag(duration(window.get("lag")));
    if (window.has("lateStream")) bolt.withLateTupleStream(window.get("lateStream").asText());
    return bolt;
  }

  private static Count count(JsonNode size) {
    return Count.of(size.get("count").asInt());
  }

  private static Duration duration(JsonNode size) {
    return Duration.of(size.get("ms").asInt());
  }

  private static JoinBolt join(JsonNode join) {
    JoinBolt.Selector selector =
        join.path("byStream").asBoolean() ? JoinBolt.Selector.STREAM : JoinBolt.Selector.SOURCE;
    JoinBolt bolt = new JoinBolt(selector, join.get("source").asText(), join.get("key").asText());
    for (JsonNode next : join.get("joins")) {
      String source = next.get("source").asText();
      String key = next.get("key").asText();
      String prior = next.get("prior").asText();
      if (next.path("left").asBoolean()) bolt.leftJoin(source, key, prior);
      else bolt.join(source, key, prior);
    }
    return bolt.select(join.get("select").asText());
  }

  private static final class Recording extends BaseWindowedBolt {
    private final Script script;

    Recording(Script script) {
      this.script = script;
    }

    @Override
    public void execute(TupleWindow window) {
      // Without a timestamp field the bounds are the wall clock's.
      boolean eventTime = script.spec.get("window").has("timestampField");
      script.record(
          "window",
          "get", firstValues(window.get()),
          "getNew", firstValues(window.getNew()),
          "getExpired", firstValues(window.getExpired()),
          "start", eventTime ? window.getStartTimestamp() : null,
          "end", eventTime ? window.getEndTimestamp() : null);
    }

    private static List<Object> firstValues(List<Tuple> tuples) {
      return tuples.stream().map(tuple -> tuple.getValue(0)).toList();
    }
  }
}
