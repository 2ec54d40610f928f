<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-distribution</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-daemon</artifactId>
  <description>The control socket of a running host, the daemon that holds workspaces and serves calls, and its client.</description>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-workspace</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>client</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>sh</executable>
              <commandlineArgs>../../plugins/build-c.sh src/main/c/client target/libexec/aegis-client -static -pthread ${c.flags}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
