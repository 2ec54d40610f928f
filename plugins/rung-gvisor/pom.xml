<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-rung-gvisor</artifactId>
  <description>The gvisor rung.</description>

  <properties>
    <plugin.dependencies>aegis-lib-oci@${project.version}</plugin.dependencies>
    <plugin.rungs>gvisor</plugin.rungs>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-lib-oci</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>sh</executable>
              <commandlineArgs>../build-c.sh src/main/c target/classes/aegis/rung/gvisor/compatibility -shared -fPIC -nostdlib -Wl,-z,noseparate-code ${c.flags}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
