<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-plugins</artifactId>
  <packaging>pom</packaging>

  <modules>
    <module>conformance</module>
    <module>parent</module>
    <module>secrets</module>
    <module>images</module>
    <module>lib-linux</module>
    <module>lib-init</module>
    <module>rung-toolkit</module>
    <module>lib-oci</module>
    <module>lib-vm</module>
    <module>rung-process</module>
    <module>rung-container</module>
    <module>rung-gvisor</module>
    <module>rung-microvm</module>
    <module>rung-firecracker</module>
    <module>rung-sel4</module>
    <module>rung-kubernetes</module>
  </modules>
</project>
