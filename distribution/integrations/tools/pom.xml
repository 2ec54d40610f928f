<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-integrations</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-tools</artifactId>
  <description>A config's commands, MCP servers and workspaces as tools for a model, in any framework.</description>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-mcp</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The rung of a tool that names none. -->
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-rung-process</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-test</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
  </dependencies>
</project>
