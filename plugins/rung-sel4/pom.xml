<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-rung-sel4</artifactId>
  <description>The sel4 rung.</description>

  <properties>
    <plugin.dependencies>aegis-lib-init@${project.version}</plugin.dependencies>
    <plugin.rungs>sel4</plugin.rungs>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-lib-init</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <!-- The supervisor travels as source, and is built with the operator's SDK. -->
      <resource>
        <directory>src/main/c</directory>
        <targetPath>aegis/rung/sel4</targetPath>
      </resource>
    </resources>
  </build>
</project>
