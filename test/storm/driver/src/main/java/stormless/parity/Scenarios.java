package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.storm.LocalCluster;
import org.apache.storm.StormSubmitter;
import org.apache.storm.generated.InvalidTopologyException;
import org.apache.storm.generated.KillOptions;
import org.apache.storm.utils.NimbusClient;

/** Usage: Scenarios SCENARIOS.json OUTCOMES.json. Writes each scenario's journal under its name. */
public final class Scenarios {
  private static final int AT_ONCE = 6;
  private static final long QUIET_MS = 1500;
  private static final long GIVE_UP_MS = 120_000;
  private static final String PARK = "org.apache.storm.policy.WaitStrategyPark";

  /** Idle executors sleep instead of spinning, and no timer makes a watermark. */
  private static final Map<String, Object> CALM =
      Map.of(
          "topology.bolt.wait.strategy", PARK,
          "topology.bolt.wait.park.microsec", 10_000,
          "topology.spout.wait.strategy", PARK,
          "topology.spout.wait.park.microsec", 10_000,
          "topology.bolts.watermark.event.interval.ms", 3_600_000);

  private static final Map<String, Object> OUTCOMES = new ConcurrentHashMap<>();
  private static LocalCluster cluster;

  public static void main(String[] args) {
    try {
      runAll(new File(args[0]), new File(args[1]));
    } catch (Exception error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void runAll(File input, File output) throws Exception {
    cluster = LoopbackCluster.start(AT_ONCE * 4);
    // StormSubmitter has checks of its own. It wants a jar, which a local cluster never reads.
    System.setProperty("storm.jar", input.getPath());
    new NimbusClient.LocalOverride(cluster);

    List<Callable<Void>> runs = new ArrayList<>();
    JsonNode fatal = null;
    for (JsonNode scenario : Json.MAPPER.readTree(input)) {
      String name = "scenario-" + runs.size();
      if (scenario.path("killsWorker").asBoolean()) fatal = scenario;
      else runs.add(() -> run(scenario, name));
    }
    for (Future<Void> run : Executors.newFixedThreadPool(AT_ONCE).invokeAll(runs)) run.get();
    if (fatal != null) runLast(fatal, output);
    finish(output);
  }

  /** A dying local worker takes the JVM with it, so its outcome is written on the way out. */
  private static void runLast(JsonNode scenario, File output) throws Exception {
    String name = scenario.get("name").asText();
    Runnable died =
        () -> {
          OUTCOMES.put(name, Map.of("workerDied", true, "events", Journal.of(name).events()));
          finish(output);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(died));
    run(scenario, "last");
  }

  private static Void run(JsonNode scenario, String defaultName) throws Exception {
    String name = scenario.get("name").asText();
    String topologyName = scenario.path("topologyName").asText(defaultName);
    try {
      submit(scenario, topologyName);
    } catch (InvalidTopologyException | RuntimeException refusal) {
      OUTCOMES.put(name, Map.of("refusal", describe(refusal), "events", List.of()));
      return null;
    }
    Journal journal = Journal.of(name);
    long giveUpAtMs = System.currentTimeMillis() + GIVE_UP_MS;
    while (!journal.finished(scenario.path("lingerMs").asLong(QUIET_MS))) {
      if (System.currentTimeMillis() > giveUpAtMs) {
        throw new IllegalStateException("Never finished: " + name + " " + journal.events());
      }
      Thread.sleep(100);
    }
    OUTCOMES.put(name, Map.of("events", journal.events()));
    KillOptions atOnce = new KillOptions();
    atOnce.set_wait_secs(0);
    cluster.killTopologyWithOpts(topologyName, atOnce);
    return null;
  }

  private static synchronized void submit(JsonNode scenario, String name) throws Exception {
    Map<String, Object> conf = new HashMap<>(CALM);
    conf.putAll(Json.map(scenario.path("conf")));
    if (scenario.has("opaqueConfKey")) conf.put(scenario.get("opaqueConfKey").asText(), new Thread());
    StormSubmitter.submitTopology(name, conf, Topologies.build(scenario));
  }

  private static String describe(Throwable error) {
    while (error.getCause() != null) error = error.getCause();
    return error instanceof InvalidTopologyException invalid ? invalid.get_msg() : error.getMessage();
  }

  private static void finish(File output) {
    try {
      Json.MAPPER.writeValue(output, OUTCOMES);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    // An orderly shutdown takes long and saves nothing.
    Runtime.getRuntime().halt(0);
  }
}
