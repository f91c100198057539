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

  <artifactId>tilewright-app</artifactId>
  <description>The workbench and the command line.</description>

  <dependencies>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-onnx</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-background</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-resources</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-device</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-runtime</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-compiler</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-profiler</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.tilewright</groupId>
      <artifactId>tilewright-graph-editor</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hipparchus</groupId>
      <artifactId>hipparchus-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.xmlgraphics</groupId>
      <artifactId>batik-svggen</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>org.commonmark</groupId>
      <artifactId>commonmark-ext-gfm-tables</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <!-- The window shows the manual's pages. -->
      <resource>
        <directory>../docs</directory>
        <targetPath>dev/tilewright/docs</targetPath>
        <includes>
          <include>*.md</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <!-- The launcher reads its class path from this file. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
