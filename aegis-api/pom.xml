<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-api</artifactId>
  <description>The sealed capability API and the open rung SPI.</description>

  <properties>
    <javadoc.skip>false</javadoc.skip>
  </properties>
</project>
