<?xml version="1.0"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>7</id><passage><offset>0</offset><text>Bank of Velmora fell.</text></passage>
<passage><offset>22</offset><text>Zoë left.</text></passage>
<annotation><infon key="type">ORG</infon><location offset="0" length="15"/><id>a</id><text>Bank of Velmora</text></annotation>
<annotation><infon key="type">GPE</infon><location offset="8" length="7"/><id>a</id><text>Velmora</text></annotation>
<annotation><infon key="type">PER</infon><location offset="22" length="3"/><id>a</id><text>Zoë</text></annotation>
</document>
</collection>
