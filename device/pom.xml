<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.tilewright</groupId>
    <artifactId>tilewright</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>tilewright-device</artifactId>
  <description>What describes a device and its work: settings, targets, programs, timing, profiles and the Poplar SDK.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-onnx</artifactId>
    </dependency>
    <dependency>
      <groupId>tools.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-toml</artifactId>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <!-- An installed copy builds the bridge from these. -->
      <resource>
        <directory>src/main/cpp</directory>
        <targetPath>dev/tilewright/device/poplar/cpp</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Builds the bridge into target/bridge when a Poplar SDK is enabled. The launcher's quick
         build leaves it out, so that an SDK it fails with cannot keep the program from starting. -->
    <profile>
      <id>poplar</id>
      <activation>
        <property>
          <name>env.POPLAR_SDK_ENABLED</name>
        </property>
      </activation>
      <properties>
        <quick>false</quick>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <version>3.5.0</version>
            <configuration>
              <executable>cmake</executable>
              <skip>${quick}</skip>
            </configuration>
            <executions>
              <execution>
                <id>configure-bridge</id>
                <phase>compile</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <arguments>
                    <argument>-S${project.basedir}/src/main/cpp</argument>
                    <argument>-B${project.build.directory}/bridge</argument>
                    <argument>-DJAVA_HOME=${java.home}</argument>
                  </arguments>
                </configuration>
              </execution>
              <execution>
                <id>build-bridge</id>
                <phase>compile</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <arguments>
                    <argument>--build</argument>
                    <argument>${project.build.directory}/bridge</argument>
                  </arguments>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
