<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-distribution</artifactId>
  <packaging>pom</packaging>

  <modules>
    <module>workspace</module>
    <module>daemon</module>
    <module>mcp</module>
    <module>cli</module>
    <module>integrations</module>
    <module>bench</module>
    <module>bom</module>
    <module>assembly</module>
  </modules>
</project>
