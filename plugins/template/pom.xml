<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>aegis-rung-bubblewrap</artifactId>
  <version>1.0.0</version>
  <description>An Aegis rung over bubblewrap. Copy this project to start a rung of your own.</description>

  <properties>
    <!-- Where the Aegis distribution is unpacked. -->
    <aegis.home>${env.AEGIS_HOME}</aegis.home>
    <aegis.version>0.2.0</aegis.version>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <repositories>
    <repository>
      <id>aegis</id>
      <url>file://${aegis.home}/repository</url>
    </repository>
  </repositories>

  <dependencies>
    <!-- Provided: the host supplies the toolkit and the API, and rejects a module that bundles the API. -->
    <dependency>
      <groupId>dev.aegis</groupId>
      <artifactId>aegis-rung-toolkit</artifactId>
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
              <Plugin-Dependencies>aegis-rung-toolkit@&gt;=${aegis.version}</Plugin-Dependencies>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <!-- The kit loads one folder, so the plugins that the rung needs go beside its jar. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>pre-integration-test</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <outputDirectory>${project.build.directory}/plugins</outputDirectory>
              <artifactItems>
                <artifactItem>
                  <groupId>dev.aegis</groupId>
                  <artifactId>aegis-rung-toolkit</artifactId>
                  <version>${aegis.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>dev.aegis</groupId>
                  <artifactId>aegis-lib-init</artifactId>
                  <version>${aegis.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>dev.aegis</groupId>
                  <artifactId>aegis-lib-linux</artifactId>
                  <version>${aegis.version}</version>
                </artifactItem>
                <artifactItem>
                  <groupId>dev.aegis</groupId>
                  <artifactId>aegis-secrets</artifactId>
                  <version>${aegis.version}</version>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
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

  <!-- Maven looks for dependencies before any plugin can check a setting. An invalid version stops it sooner. -->
  <profiles>
    <profile>
      <id>no-aegis-home</id>
      <activation>
        <file>
          <missing>${aegis.home}/repository/dev/aegis</missing>
        </file>
      </activation>
      <properties>
        <aegis.version>${Set AEGIS_HOME to the folder in which Aegis is unpacked}</aegis.version>
      </properties>
    </profile>
  </profiles>
</project>
