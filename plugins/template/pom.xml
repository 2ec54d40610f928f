<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>aegis-rung-bubblewrap</artifactId>
  <version>1.0.0</version>
  <description>An Aegis rung over bubblewrap. Copy this project to start a rung of your own.</description>

  <properties>
    <aegis.version>0.1.0</aegis.version>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <!-- Provided: the host supplies the API, and rejects a module that bundles it. -->
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-api</artifactId>
      <version>${aegis.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-conformance</artifactId>
      <version>${aegis.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <useModulePath>false</useModulePath>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.6</version>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.5.1</version>
        <configuration>
          <outputDirectory>${project.build.directory}/plugins</outputDirectory>
          <archive>
            <manifestEntries>
              <Plugin-Id>${project.artifactId}</Plugin-Id>
              <Plugin-Version>${project.version}</Plugin-Version>
              <Plugin-Requires>&gt;=${aegis.version}</Plugin-Requires>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <!-- The kit loads the finished jar, so it runs after packaging: mvn verify. -->
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <useModulePath>false</useModulePath>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
