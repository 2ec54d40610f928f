<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-integrations</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-test</artifactId>
  <description>Scripted capabilities and outcomes for an application's unit tests.</description>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-api</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
