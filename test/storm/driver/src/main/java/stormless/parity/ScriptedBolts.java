package stormless.parity;

import java.util.Map;
import org.apache.storm.state.KeyValueState;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.IStatefulBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.tuple.Tuple;

/** Storm's kinds of bolt, each running a script. */
final class ScriptedBolts {
  private ScriptedBolts() {}

  static class Rich extends BaseRichBolt {
    private final Script script;
    private transient BoltScript steps;
    private transient OutputCollector collector;

    Rich(Script script) {
      this.script = script;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      script.declare(declarer);
    }

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector collector) {
      this.collector = collector;
      steps = new BoltScript(script);
      script.start(context);
    }

    @Override
    public void execute(Tuple input) {
      steps.execute(input, collector, null);
    }
  }

  /** Keeps nothing: the scenarios are about what being stateful does to acks. */
  static final class Stateful extends Rich implements IStatefulBolt<KeyValueState<Object, Object>> {
    Stateful(Script script) {
      super(script);
    }

    @Override
    public void initState(KeyValueState<Object, Object> state) {}

    @Override
    public void prePrepare(long transaction) {}

    @Override
    public void preCommit(long transaction) {}

    @Override
    public void preRollback() {}
  }

  static final class Basic extends BaseBasicBolt {
    private final Script script;
    private transient BoltScript steps;

    Basic(Script script) {
      this.script = script;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      script.declare(declarer);
    }

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context) {
      steps = new BoltScript(script);
      script.start(context);
    }

    @Override
    public void execute(Tuple input, BasicOutputCollector collector) {
      steps.execute(input, null, collector);
    }
  }
}
