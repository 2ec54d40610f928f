<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-distribution</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-integrations</artifactId>
  <packaging>pom</packaging>
  <description>Libraries for Java applications. The aegis command needs none of them.</description>

  <modules>
    <module>test</module>
    <module>tools</module>
    <module>langchain4j</module>
    <module>spring-boot-starter</module>
  </modules>

  <!-- No framework's BOM is imported, since every build would then have to download it. -->
  <properties>
    <javadoc.skip>false</javadoc.skip>
    <langchain4j.version>1.24.0</langchain4j.version>
    <micrometer.version>1.18.1</micrometer.version>
    <spring-ai.version>2.1.1</spring-ai.version>
    <spring-boot.version>4.2.1</spring-boot.version>
  </properties>
</project>
