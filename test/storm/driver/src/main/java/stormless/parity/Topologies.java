package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.apache.storm.generated.GlobalStreamId;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.grouping.CustomStreamGrouping;
import org.apache.storm.task.WorkerTopologyContext;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.ComponentConfigurationDeclarer;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.IStatefulBolt;
import org.apache.storm.topology.TopologyBuilder;

/** Wires a scenario with Storm's TopologyBuilder. */
final class Topologies {
  private Topologies() {}

  static StormTopology build(JsonNode scenario) {
    // A window acks a tuple only when it expires, so the last ones never settle.
    boolean awaitsTrees = scenario.findValue("window") == null;
    TopologyBuilder builder = new TopologyBuilder();
    for (JsonNode spec : scenario.get("components")) {
      Script script = new Script(scenario.get("name").asText(), spec);
      String id = spec.get("id").asText();
      Integer hint = spec.has("hint") ? spec.get("hint").asInt() : null;
      ComponentConfigurationDeclarer<?> declarer =
          switch (spec.get("kind").asText()) {
            case "spout" -> builder.setSpout(id, new ScriptedSpout(script, awaitsTrees), hint);
            case "basic" -> builder.setBolt(id, new ScriptedBolts.Basic(script), hint);
            case "stateful" -> builder.setBolt(id, (IStatefulBolt<?>) new ScriptedBolts.Stateful(script), hint);
            case "windowed" -> builder.setBolt(id, (IRichBolt) new ScriptedWindow(script), hint);
            default -> builder.setBolt(id, new ScriptedBolts.Rich(script), hint);
          };
      if (spec.has("tasks")) declarer.setNumTasks(spec.get("tasks").asInt());
      declarer.addConfigurations(Json.map(spec.path("conf")));
      for (JsonNode input : spec.path("inputs")) subscribe((BoltDeclarer) declarer, input);
    }
    return builder.createTopology();
  }

  private static void subscribe(BoltDeclarer bolt, JsonNode input) {
    String from = input.get("from").asText();
    String stream = Script.stream(input);
    switch (input.get("grouping").asText()) {
      case "shuffle" -> bolt.shuffleGrouping(from, stream);
      case "localOrShuffle" -> bolt.localOrShuffleGrouping(from, stream);
      case "none" -> bolt.noneGrouping(from, stream);
      case "all" -> bolt.allGrouping(from, stream);
      case "global" -> bolt.globalGrouping(from, stream);
      case "direct" -> bolt.directGrouping(from, stream);
      case "fields" -> bolt.fieldsGrouping(from, stream, Json.fields(input.get("fields")));
      case "partialKey" -> bolt.partialKeyGrouping(from, stream, Json.fields(input.get("fields")));
      case "custom" -> bolt.customGrouping(from, stream, new LastTasks());
      default -> throw new IllegalArgumentException("Unknown grouping in " + input);
    }
  }

  /** Sends a tuple whose first value is n to the last n tasks. */
  private static final class LastTasks implements CustomStreamGrouping {
    private List<Integer> targets;

    @Override
    public void prepare(WorkerTopologyContext context, GlobalStreamId stream, List<Integer> targets) {
      this.targets = targets;
    }

    @Override
    public List<Integer> chooseTasks(int sender, List<Object> values) {
      return targets.subList(targets.size() - ((Long) values.get(0)).intValue(), targets.size());
    }
  }
}
