<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.aegis</groupId>
    <artifactId>aegis-plugin-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../parent</relativePath>
  </parent>
  <artifactId>aegis-rung-kubernetes</artifactId>
  <description>The kubernetes rung.</description>

  <properties>
    <plugin.dependencies>aegis-lib-init@${project.version}</plugin.dependencies>
    <plugin.rungs>kubernetes</plugin.rungs>
    <fabric8.version>8.0.0</fabric8.version>
  </properties>

  <!-- The client is packed in the jar, so it is "provided" to projects that depend on this one. -->
  <dependencies>
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-lib-init</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.fabric8</groupId>
      <artifactId>kubernetes-httpclient-jdk</artifactId>
      <version>${fabric8.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>${slf4j.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
            <configuration>
              <!-- The client is no module of the plugin's layer. See ClientLoader. -->
              <compilerArgs combine.children="append">
                <arg>--add-reads=aegis.rung.kubernetes=ALL-UNNAMED</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>pack-client</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <!-- ClientLoader has the same list. -->
              <includeArtifactIds>
                kubernetes-client-api,kubernetes-httpclient-jdk,kubernetes-model-core,
                kubernetes-model-common,jackson-annotations,jackson-core,jackson-databind,
                jackson-dataformat-yaml,snakeyaml-engine,slf4j-api,slf4j-nop
              </includeArtifactIds>
              <stripVersion>true</stripVersion>
              <outputDirectory>${project.build.outputDirectory}/META-INF/client</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Main-Class>aegis.rung.kubernetes.InitImageCommand</Main-Class>
              <Class-Path>../lib/aegis-api-${project.version}.jar aegis-lib-init-${project.version}.jar aegis-lib-linux-${project.version}.jar</Class-Path>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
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
              <commandlineArgs>../build-c.sh src/main/c target/classes/META-INF/connector/connector -static -pthread ${c.flags}</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
