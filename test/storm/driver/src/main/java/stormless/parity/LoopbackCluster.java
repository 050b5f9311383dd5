package stormless.parity;

import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.storm.LocalCluster;
import org.apache.storm.shade.org.apache.zookeeper.server.NIOServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;

/** A LocalCluster with a ZooKeeper of our own, because the built-in one listens on every interface. */
final class LoopbackCluster {
  private static final String HOST = "127.0.0.1";

  private LoopbackCluster() {}

  /** Lives until the JVM ends. Its files go under java.io.tmpdir. */
  static LocalCluster start(int workerSlots) throws Exception {
    System.setProperty("zookeeper.forceSync", "no");
    File data = Files.createTempDirectory("zookeeper").toFile();
    NIOServerCnxnFactory zookeeper = new NIOServerCnxnFactory();
    zookeeper.configure(new InetSocketAddress(HOST, 0), 0);
    zookeeper.startup(new ZooKeeperServer(data, data, 2000));
    return new LocalCluster.Builder()
        .withSupervisors(1)
        .withPortsPerSupervisor(workerSlots)
        .withDaemonConf(
            Map.of(
                "storm.zookeeper.servers", List.of(HOST),
                "storm.zookeeper.port", zookeeper.getLocalPort(),
                "storm.local.hostname", HOST,
                "nimbus.monitor.freq.secs", 1,
                "supervisor.monitor.frequency.secs", 1,
                // LocalCluster switches timeouts off; a real cluster has them on.
                "topology.enable.message.timeouts", true))
        .build();
  }
}
