<?xml version="1.0"?>
<source_file><document DOCID="ZZN_1.2">
<entity ID="E1" TYPE="GPE" SUBTYPE="Sub" CLASS="SPC">
<entity_mention ID="E1-1" TYPE="NAM">
<extent><charseq START="20" END="26">Velmora</charseq></extent><head><charseq START="20" END="26">Velmora</charseq></head></entity_mention></entity>
<entity ID="E2" TYPE="ORG" SUBTYPE="Sub" CLASS="SPC">
<entity_mention ID="E2-1" TYPE="NAM">
<extent><charseq START="12" END="26">Bank of Velmora</charseq></extent><head><charseq START="20" END="26">Velmora</charseq></head></entity_mention></entity>
<entity ID="E3" TYPE="PER" SUBTYPE="Sub" CLASS="SPC">
<entity_mention ID="E3-1" TYPE="NAM">
<extent><charseq START="34" END="36">Zoë</charseq></extent><head><charseq START="34" END="36">Zoë</charseq></head></entity_mention></entity>
</document></source_file>
