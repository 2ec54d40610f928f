<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-rung-firecracker</artifactId>
  <description>The firecracker rung.</description>

  <properties>
    <plugin.dependencies>aegis-lib-vm@${project.version}</plugin.dependencies>
    <plugin.rungs>firecracker</plugin.rungs>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-lib-vm</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Packed in aegis-lib-vm. -->
    <dependency>
      <groupId>com.fasterxml.jackson.jr</groupId>
      <artifactId>jackson-jr-objects</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
  </dependencies>
</project>
