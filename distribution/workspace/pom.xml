<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-distribution</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-workspace</artifactId>
  <description>Workspaces: sandboxes that last for a whole task, with review and undo.</description>

  <properties>
    <javadoc.skip>false</javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-host</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>io.github.java-diff-utils</groupId>
      <artifactId>java-diff-utils</artifactId>
      <version>4.16</version>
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
        <configuration>
          <executable>sh</executable>
        </configuration>
        <executions>
          <execution>
            <id>step-server</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>../../plugins/build-c.sh src/main/c/step-server target/classes/aegis/workspace/files/step-server -static ${c.flags}</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>file-helper</id>
            <phase>generate-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <commandlineArgs>../../plugins/build-c.sh src/main/c/file-helper target/classes/aegis/workspace/files/file-helper -static ${c.flags}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
