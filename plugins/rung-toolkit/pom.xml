<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-rung-toolkit</artifactId>
  <description>Library plugin: makes a rung of any program that can start a process in Linux namespaces.</description>

  <properties>
    <plugin.dependencies>aegis-lib-init@${project.version}</plugin.dependencies>
    <javadoc.skip>false</javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-lib-init</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <!-- The template is outside the reactor. Here it is linted, and the tests run it. -->
          <execution>
            <id>template</id>
            <phase>process-test-resources</phase>
            <goals>
              <goal>testCompile</goal>
            </goals>
            <configuration>
              <useModulePath>false</useModulePath>
              <compileSourceRoots>
                <root>${project.basedir}/../template/src/main/java/aegis</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
