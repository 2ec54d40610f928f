package aegis.conformance.cases;

import aegis.spi.Feature;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Lists every check, by group. */
public final class AllCases {
  private AllCases() {}

  /** Takes the features that the rung offers here, and the size of the stress check. */
  public static Map<String, List<CheckDefinition>> of(List<Feature> offered, int calls) {
    Map<String, List<CheckDefinition>> groups = new LinkedHashMap<>();
    groups.put("bytes", ByteCases.all());
    groups.put("files", FileCases.all());
    groups.put("grants", GrantCases.all());
    groups.put("hide", HideCases.all());
    groups.put("home", HomeCases.all());
    groups.put("locks", LockCases.all());
    groups.put("staging", StagingCases.all());
    groups.put("volumes", VolumeCases.all());
    groups.put("environment", EnvironmentCases.all());
    groups.put("network", NetworkCases.all());
    groups.put("endpoints", EndpointCases.all());
    groups.put("privilege", PrivilegeCases.all());
    groups.put("trace", TraceCases.all());
    groups.put("runtime", RuntimeCases.all());
    groups.put("limits", LimitCases.all());
    groups.put("lifetime", LifetimeCases.all());
    groups.put("warm", WarmCases.all());
    groups.put("host", HostCases.all(calls));
    groups.put("refusals", RefusalCases.allBut(offered));
    return groups;
  }
}
