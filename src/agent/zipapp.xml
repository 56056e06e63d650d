<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>zipapp</id>
  <formats>
    <format>zip</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>__main__.py</include>
        <include>respot_agent/**/*.py</include>
        <include>hook/**/*.py</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
