package stormless.parity;

import com.fasterxml.jackson.databind.JsonNode;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.storm.generated.GlobalStreamId;
import org.apache.storm.generated.Grouping;
import org.apache.storm.tuple.Fields;

/** Calls a method of a tuple or a context by name, and gives the answer in JSON's terms. */
final class Questions {
  private Questions() {}

  static Object ask(Object subject, JsonNode call) {
    List<Object> arguments = new ArrayList<>();
    List<Class<?>> types = new ArrayList<>();
    for (int i = 1; i < call.size(); i++) {
      JsonNode argument = call.get(i);
      if (argument.isNumber()) arguments.add(argument.asInt());
      else arguments.add(argument.isArray() ? Json.fields(argument) : argument.asText());
      types.add(argument.isNumber() ? int.class : arguments.get(i - 1).getClass());
    }
    try {
      Method method = subject.getClass().getMethod(call.get(0).asText(), types.toArray(Class[]::new));
      return plain(method.invoke(subject, arguments.toArray()));
    } catch (InvocationTargetException thrown) {
      return "throws";
    } catch (ReflectiveOperationException missing) {
      throw new IllegalArgumentException("Storm has no method for " + call, missing);
    }
  }

  private static Object plain(Object value) {
    if (value instanceof Fields fields) return fields.toList();
    if (value instanceof Grouping grouping) return name(grouping);
    if (value instanceof GlobalStreamId id) {
      return Map.of("componentId", id.get_componentId(), "streamId", id.get_streamId());
    }
    if (!(value instanceof Map<?, ?> map)) return value;
    if (map.keySet().stream().anyMatch(GlobalStreamId.class::isInstance)) return sources(map);
    Map<String, Object> copy = new TreeMap<>();
    map.forEach((key, item) -> copy.put(key.toString(), plain(item)));
    return copy;
  }

  /** JSON has no object keys, so a map by stream becomes a list. */
  private static List<Object> sources(Map<?, ?> groupings) {
    List<Object> sources = new ArrayList<>();
    groupings.forEach(
        (stream, grouping) -> {
          Map<Object, Object> source = new TreeMap<>((Map<?, ?>) plain(stream));
          source.put("grouping", plain(grouping));
          sources.add(source);
        });
    return sources;
  }

  private static String name(Grouping grouping) {
    if (grouping.is_set_fields() && grouping.get_fields().isEmpty()) return "global";
    if (grouping.is_set_local_or_shuffle()) return "localOrShuffle";
    return grouping.is_set_custom_serialized() ? "custom" : grouping.getSetField().getFieldName();
  }
}
