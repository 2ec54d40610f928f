package com.example.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;

import aegis.api.Limit;
import aegis.host.config.Config;
import aegis.test.Outcomes;
import aegis.test.ScriptedTool;
import aegis.tools.ToolSet;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The tools are scripted too, so this runs on any system. */
class AssistantUnitTest {
  @Test
  void theModelReadsWhyItsToolWasEnded() {
    ScriptedTool search =
        ScriptedTool.named("search").thenReturn(Outcomes.limitExceeded(Limit.TIME, "nuts"));
    ToolSet tools = ToolSet.of(Config.read(Path.of("aegis.yaml")).tools(), search.capability());
    ScriptedModel model = new ScriptedModel();
    model.willCall("search", "{\"word\": \"nuts\"}");

    String answer = Assistant.of(model, tools).ask("ana", "How many nuts are there?");

    assertEquals("nuts\nthe tool was ended at its time limit", answer);
    assertEquals(Map.of("word", "nuts"), search.calls().get(0).request().arguments());
  }
}
