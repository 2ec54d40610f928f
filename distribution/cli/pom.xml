<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-distribution</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>aegis-cli</artifactId>
  <description>The aegis command.</description>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-host</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-conformance</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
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
            <id>demo-tool</id>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>gcc</executable>
              <commandlineArgs>-std=gnu11 -Os -s -static -Wall -Wextra -Werror
                -o target/classes/aegis/cli/demo/nosy-count src/main/c/nosy-count.c</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
