package stormless.parity;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.topology.base.BaseWindowedBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.windowing.TupleWindow;

/**
 * Usage: Benchmark word-count|pass-through|windowed-sum TUPLES WARM_UP_SECS [TEXT_FILE] [KEY=NUMBER]...
 *
 * <p>The spout repeats its input for ever, with acking on. After the warm-up, the time in which TUPLES
 * more spout tuples (lines, in the word count) are acked is printed as one line of JSON. KEY=NUMBER
 * sets a Storm key, such as topology.producer.batch.size=100.
 */
public final class Benchmark {
  private static final int MAX_PENDING = 5000;
  private static final int WINDOW_TUPLES = 1000;
  private static final int PAYLOAD_BYTES = 100;
  private static final CompletableFuture<Double> SECONDS = new CompletableFuture<>();

  /** Static, so that Storm does not store the whole text with the topology. */
  private static List<?> rows;

  public static void main(String[] args) {
    try {
      System.out.println(measure(args));
      Runtime.getRuntime().halt(0);
    } catch (Exception error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static String measure(String[] args) throws Exception {
    long tuples = Long.parseLong(args[1]);
    TopologyBuilder builder = new TopologyBuilder();
    builder.setSpout("source", new Source(tuples, Long.parseLong(args[2])), 1);
    switch (args[0]) {
      case "word-count" -> {
        rows = Files.readAllLines(Path.of(args[3]));
        builder.setBolt("split", new Split(), 2).shuffleGrouping("source");
        builder.setBolt("count", new CountWords(), 4).fieldsGrouping("split", new Fields("value"));
      }
      case "pass-through" -> {
        rows = IntStream.range(0, 1000).mapToObj(n -> String.format("%0" + PAYLOAD_BYTES + "d", n)).toList();
        builder.setBolt("first", new Pass()).shuffleGrouping("source");
        builder.setBolt("second", new Pass()).shuffleGrouping("first");
        builder.setBolt("third", new Pass()).shuffleGrouping("second");
      }
      case "windowed-sum" -> {
        rows = IntStream.range(0, 1000).boxed().toList();
        builder
            .setBolt("sum", new Sum().withTumblingWindow(BaseWindowedBolt.Count.of(WINDOW_TUPLES)))
            .shuffleGrouping("source");
      }
      default -> throw new IllegalArgumentException("Unknown workload " + args[0]);
    }
    if (rows.isEmpty()) throw new IllegalArgumentException("The text file has no lines.");
    Map<String, Object> conf = new HashMap<>(Map.of("topology.max.spout.pending", MAX_PENDING));
    for (int i = args[0].equals("word-count") ? 4 : 3; i < args.length; i++) {
      String[] setting = args[i].split("=");
      conf.put(setting[0], Integer.valueOf(setting[1]));
    }
    LoopbackCluster.start(1).submitTopology("benchmark", conf, builder.createTopology());
    return Json.MAPPER.writeValueAsString(
        Json.MAPPER.createObjectNode().put("workload", args[0]).put("tuples", tuples).put("seconds", SECONDS.get()));
  }

  private static final class Source extends BaseRichSpout {
    private final long tuples;
    private final long warmUpSecs;
    private transient SpoutOutputCollector collector;
    private long emitted;
    private long measured;
    private long startNanos;

    Source(long tuples, long warmUpSecs) {
      this.tuples = tuples;
      this.warmUpSecs = warmUpSecs;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields("value"));
    }

    @Override
    public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector collector) {
      this.collector = collector;
    }

    @Override
    public void nextTuple() {
      if (emitted == 0) startNanos = System.nanoTime() + warmUpSecs * 1_000_000_000;
      collector.emit(new Values(rows.get((int) (emitted % rows.size()))), emitted++);
    }

    @Override
    public void ack(Object id) {
      if (measured == 0 && System.nanoTime() < startNanos) return;
      if (++measured == tuples) SECONDS.complete((System.nanoTime() - startNanos) / 1e9);
    }

    @Override
    public void fail(Object id) {
      SECONDS.completeExceptionally(new IllegalStateException("Tuple " + id + " failed, so the run is void."));
    }
  }

  private static class Pass extends BaseBasicBolt {
    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields("value"));
    }

    @Override
    public void execute(Tuple input, BasicOutputCollector collector) {
      collector.emit(input.getValues());
    }
  }

  private static final class Split extends Pass {
    private static final Pattern WORD = Pattern.compile("\\p{L}+");

    @Override
    public void execute(Tuple input, BasicOutputCollector collector) {
      Matcher words = WORD.matcher(input.getString(0));
      while (words.find()) collector.emit(new Values(words.group()));
    }
  }

  private static final class CountWords extends BaseBasicBolt {
    private final Map<String, Long> counts = new HashMap<>();

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields("word", "count"));
    }

    @Override
    public void execute(Tuple input, BasicOutputCollector collector) {
      String word = input.getString(0);
      collector.emit(new Values(word, counts.merge(word, 1L, Long::sum)));
    }
  }

  private static final class Sum extends BaseWindowedBolt {
    private transient OutputCollector collector;

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields("sum"));
    }

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector collector) {
      this.collector = collector;
    }

    @Override
    public void execute(TupleWindow window) {
      long sum = 0;
      for (Tuple tuple : window.get()) sum += tuple.getInteger(0);
      collector.emit(new Values(sum));
    }
  }
}
