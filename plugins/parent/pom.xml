<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugins</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>aegis-plugin-parent</artifactId>
  <packaging>pom</packaging>
  <description>The parent of each shipped plugin. It adds the API and the plugin manifest.</description>

  <properties>
    <!-- Library plugins are not a public API, so a jar asks for those of its own release. -->
    <plugin.dependencies/>
    <!-- The names of its rungs. The host links the jar when one of them is asked for. -->
    <plugin.rungs/>
    <!-- The artifacts to nest in META-INF/lib. -->
    <plugin.libraries>none</plugin.libraries>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-api</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <!-- Each shipped plugin's tests can use the support classes in this folder's src/test. -->
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/test/java</root>
                <root>${project.basedir}/../parent/src/test/java</root>
              </compileSourceRoots>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Plugin-Id>${project.artifactId}</Plugin-Id>
              <Plugin-Version>${project.version}</Plugin-Version>
              <Plugin-Requires>&gt;=${project.version}</Plugin-Requires>
              <Plugin-Dependencies>${plugin.dependencies}</Plugin-Dependencies>
              <Plugin-Rungs>${plugin.rungs}</Plugin-Rungs>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>prepare-package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeArtifactIds>${plugin.libraries}</includeArtifactIds>
              <stripVersion>true</stripVersion>
              <outputDirectory>${project.build.outputDirectory}/META-INF/lib</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
