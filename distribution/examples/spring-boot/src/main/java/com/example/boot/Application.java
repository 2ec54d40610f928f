package com.example.boot;

import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Puts each argument to a model that has the tools of aegis.yaml. */
@SpringBootApplication
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments).close();
  }

  @Bean
  ApplicationRunner ask(ChatClient.Builder builder, ToolCallbackProvider tools) {
    ChatClient chat = builder.defaultTools(tools).build();
    return arguments ->
        arguments
            .getNonOptionArgs()
            .forEach(text -> System.out.println(chat.prompt(text).call().content()));
  }
}
