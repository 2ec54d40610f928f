package com.example.boot;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.Aegis;
import aegis.host.config.Tool;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Runs each argument as a confined shell script. {@code --rung=NAME} chooses the rung. */
@SpringBootApplication
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments).close();
  }

  /** Spring closes the host with the context, and that kills whatever still runs. */
  @Bean
  Aegis aegis() {
    return Aegis.builder().build();
  }

  @Bean
  Capability shell(Aegis aegis, @Value("${rung:process}") String rung) {
    return aegis.grant(Tool.builder("shell").command("sh").rung(rung).build()).capability();
  }

  @Bean
  ApplicationRunner scripts(Capability shell) {
    return arguments -> {
      for (String script : arguments.getNonOptionArgs()) {
        Outcome outcome = shell.invoke(Request.of(script));
        System.out.print(outcome.stdoutText());
        if (!outcome.succeeded()) {
          System.err.println(outcome.stderrText() + outcome.message());
        }
      }
    };
  }
}
