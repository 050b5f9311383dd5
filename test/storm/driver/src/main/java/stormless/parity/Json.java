package stormless.parity;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.tuple.Fields;

/** Scenario data as Java values. Whole numbers are Longs, as Storm's timestamps must be. */
final class Json {
  static final ObjectMapper MAPPER =
      new ObjectMapper().enable(DeserializationFeature.USE_LONG_FOR_INTS);

  private Json() {}

  static Object value(JsonNode node) {
    return MAPPER.convertValue(node, Object.class);
  }

  static List<Object> list(JsonNode node) {
    List<Object> values = new ArrayList<>();
    node.forEach(item -> values.add(value(item)));
    return values;
  }

  static Map<String, Object> map(JsonNode node) {
    Map<String, Object> values = new HashMap<>();
    node.properties().forEach(entry -> values.put(entry.getKey(), value(entry.getValue())));
    return values;
  }

  static Fields fields(JsonNode node) {
    return new Fields(list(node).stream().map(String.class::cast).toList());
  }
}
