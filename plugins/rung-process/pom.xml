<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-rung-process</artifactId>
  <description>The process and process-landlock rungs.</description>

  <properties>
    <plugin.dependencies>aegis-rung-toolkit@${project.version}</plugin.dependencies>
    <plugin.rungs>process, process-landlock</plugin.rungs>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-rung-toolkit</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
