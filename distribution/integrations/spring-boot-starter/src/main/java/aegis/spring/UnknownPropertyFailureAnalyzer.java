package aegis.spring;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Lists the starter's properties when an unknown one is set. Spring's own report does not. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class UnknownPropertyFailureAnalyzer
    extends AbstractFailureAnalyzer<UnboundConfigurationPropertiesException> {
  private static final ConfigurationPropertyName PREFIX =
      ConfigurationPropertyName.of(AegisProperties.PREFIX);

  @Override
  protected @Nullable FailureAnalysis analyze(
      Throwable failure, UnboundConfigurationPropertiesException cause) {
    List<String> unknown =
        cause.getUnboundProperties().stream()
            .filter(property -> PREFIX.isAncestorOf(property.getName()))
            .map(UnknownPropertyFailureAnalyzer::describe)
            .toList();
    if (unknown.isEmpty()) {
      return null;
    }
    String known =
        Stream.of(AegisProperties.class.getRecordComponents())
            .map(each -> PREFIX + "." + DataObjectPropertyName.toDashedForm(each.getName()))
            .collect(Collectors.joining(", "));
    return new FailureAnalysis(
        String.join("\n", unknown),
        "Remove it, or use one of: %s. Tools are defined in the file that aegis.config names."
            .formatted(known),
        cause);
  }

  private static String describe(ConfigurationProperty property) {
    return "Aegis has no property "
        + property.getName()
        + (property.getOrigin() == null ? "" : " (set in " + property.getOrigin() + ")");
  }
}
