<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-lib-linux</artifactId>
  <description>Library plugin: cgroups, and questions to the kernel.</description>

  <dependencies>
    <dependency>
      <groupId>net.java.dev.jna</groupId>
      <artifactId>jna-jpms</artifactId>
      <version>5.19.1</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeArtifactIds>jna-jpms</includeArtifactIds>
              <stripVersion>true</stripVersion>
              <outputDirectory>${project.build.outputDirectory}/META-INF/lib</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
